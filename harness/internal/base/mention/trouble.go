package mention

import (
	"slices"
	"strings"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// absence says of a thing that it is not there.
	absence = wordSet(`not no never missing absent unavailable unserved unready waiting awaiting waits waited pending
		lacks lacking without needs gone 404 503 notfound doesn't isn't wasn't aren't hasn't haven't didn't`)
	trouble = wordSet(`fail fails failed failing failure failures error errors err errored exception fatal panic warn warning
		cannot can't couldn't won't unable unreachable refused denied forbidden unauthorized rejected reset eof
		timeout timed deadline exceeded expired blocked stuck stalled late stale down broken bad invalid malformed unknown
		degraded unhealthy unresponsive empty false only must need expected wait retry retrying gave giving aborted aborting
		disconnected conflict problem again misbehaving servfail nxdomain terminating
		400 401 403 409 410 422 429 500 502 504`)
	success = wordSet(`found ok ready created configured unchanged applied loaded present exists synced copied available
		succeeded success successful successfully done met got appeared arrived recovered resolved healthy established fine
		200 201`)
	units = wordSet(`ms milliseconds seconds bytes of line port pid`)
)

func isTrouble(word string) bool {
	if trouble[word] || absence[word] {
		return true
	}
	// Reasons and exception types run their words together. Names do not, and have dashes or dots instead.
	return !strings.ContainsAny(word, "-.") && slices.ContainsFunc(
		[]string{"notfound", "not_found", "missing", "failed", "failure", "error", "exception", "unavailable", "notready"},
		func(part string) bool { return strings.HasPrefix(word, part) || strings.HasSuffix(word, part) })
}

// complains reports whether the token says that something is wrong, in the light of its neighbours.
func (s sentence) complains(i int) bool {
	t := s[i]
	previous := s.at(i - 1)
	next := s.at(i + 1)
	sameClause := func(other token) bool { return other.clause == t.clause }
	switch {
	case !isTrouble(t.text), strings.HasSuffix(t.before, "--"), t.joined() || next.joined() && t.before != " ":
		return false
	case t.text[0] >= '0' && t.text[0] <= '9':
		return !units[previous.text] && !units[next.text] && !strings.HasPrefix(next.before, "%")
	case slices.Contains([]string{"timeout", "deadline", "wait", "retry"}, t.text) && next.text != "" && next.text[0] <= '9' && sameClause(next):
		return false // a setting, such as timeout=30s
	case slices.Contains([]string{"no", "without"}, t.text):
		return !slices.Contains([]string{"longer", "error", "errors", "failures", "problem", "problems", "change", "changes", "issues"}, next.text)
	case t.text == "not":
		return previous.text != "if" && next.text != "missing"
	}
	denied := slices.Contains([]string{"no", "0", "without", "longer", "done", "finished", "stopped"}, previous.text) ||
		previous.text == "not" && t.text == "missing"
	return !denied || !sameClause(previous)
}

// faults reports whether the sentence says that something is wrong with the subject named at the index.
func (s sentence) faults(subject Subject, at int, alarming bool) bool {
	own := s[at].clause
	// In "ca: ok" the verdict is the clause after the colon.
	verdict := own
	next := slices.IndexFunc(s, func(t token) bool { return t.clause == own+1 })
	if next >= 0 && strings.ContainsAny(s[next].before, ":.") {
		verdict++
	}
	var complaint, ownComplaint, ownAbsence, praise bool
	for i, t := range s {
		if i == at && subject.Name != "" {
			continue
		}
		near := t.clause == own || t.clause == verdict
		if s.complains(i) {
			complaint = true
			ownComplaint = ownComplaint || near
			ownAbsence = ownAbsence || t.clause == own && absence[t.text]
		}
		praise = praise || near && success[t.text]
	}
	if praise && !ownComplaint || subject.Name != "" && !ownAbsence && s.blamesAnother(subject, at) {
		return false
	}
	return complaint || alarming
}

// blamesAnother reports whether the sentence says that some other object is absent, and not that the subject is too.
func (s sentence) blamesAnother(subject Subject, at int) bool {
	for i := range s {
		absent := slices.ContainsFunc([]string{"not found", "does not exist", "is missing"}, func(phrase string) bool { return s.says(i, phrase) })
		name := i - 1
		kind := i - 2
		if s.at(name).joined() && !isKind(s.at(kind).text) {
			kind--
		}
		// The server quotes the name, which also gives away the kinds that are not built in.
		quoted := strings.HasSuffix(s.at(name).before, `"`) && strings.HasPrefix(s[i].before, `" `) && s.at(name).adjacent()
		if !absent || name == at || s.at(name).clause != s[i].clause || !isKind(s.at(kind).text) && !quoted {
			continue
		}
		listed := at < name && !slices.ContainsFunc(s[at+1:name+1], func(t token) bool { return strings.ContainsAny(t.before, ":("+fieldBreak) })
		if !listed && s[name].text != subject.Namespace {
			return true
		}
	}
	return false
}
