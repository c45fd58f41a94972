package like

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/redact"
	"github.com/tardy/tardy/harness/internal/explore/like/clue"
	"github.com/tardy/tardy/harness/internal/explore/like/joblog"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// said returns what a CI job could have printed of an event: output, a failed install, an Event or conditions.
func said(e trace.Event) []string {
	var texts []string
	for _, condition := range e.Conditions {
		texts = append(texts, condition.Message)
	}
	if e.Type == trace.Log || e.Failed && (e.Type == trace.KubeEvent || e.Type == trace.StepEnd) {
		texts = append(texts, strings.Split(e.Message, "\n")...)
	}
	return texts
}

// complaintsIn returns those of a trial, each once. Their gists have * for made-up names and for secrets.
func complaintsIn(p *plan.Plan, events []trace.Event) []complaint {
	names := history.Of(p, events).Names
	var all []complaint
	seen := map[string]bool{}
	for _, e := range events {
		for _, line := range said(e) {
			text := joblog.Plain(line)
			words := gist(strings.ReplaceAll(names.Text(text), redact.Mask, "*"))
			if seen[words] {
				continue
			}
			seen[words] = true
			c, complains := complaintOf(text, words)
			c.program = cmp.Or(e.Program, e.Step, "the cluster")
			if complains {
				all = append(all, c)
			}
		}
	}
	return all
}

// AddClean takes a run without faults. What that prints too is no clue, and makes no match.
func (l *Log) AddClean(p *plan.Plan, events []trace.Event) {
	complaints := complaintsIn(p, events)
	names := history.Of(p, events).Names
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, c := range complaints {
		if !slices.Contains(l.usual, c.gist) {
			l.usual = append(l.usual, c.gist)
		}
		for _, found := range c.clues {
			l.harmless[stable(found)] = true
		}
	}
	for _, e := range events {
		if e.Type == trace.Change && e.Verb == "create" {
			l.made[names.ID(e.Object)] = true
		}
	}
}

// stable returns the clue in a form that is the same in every run, and in every client's words.
func stable(c clue.Clue) clue.Clue {
	return clue.Clue{Kind: c.Kind, Resource: strings.TrimRight(c.Resource, "iesy"), Name: gist(c.Name)[1:]}
}

// telling returns the stable forms of the complaint's clues, but for those of the clean runs.
func (l *Log) telling(c complaint) []clue.Clue {
	var clues []clue.Clue
	for _, found := range c.clues {
		if !l.harmless[stable(found)] {
			clues = append(clues, stable(found))
		}
	}
	return clues
}

// match is how alike a trial and the log are.
type match struct {
	result.Match
	// clues holds those of the log that the trial printed. shared counts the trial's complaints that the log has,
	// and beyond those that it lacks.
	clues          []clue.Clue
	shared, beyond int
}

// anyFailure matches what test runners, make and shells print of any failure whatever.
var anyFailure = regexp.MustCompile(`^ (fail|make|ran|ginkgo ran|summarizing|test suite failed|error trace|error received unexpected error $|` +
	`expected success but got an error $|(error )?(command |process )?(terminated with |completed with )?exit (status|code) $|failed in it at|in it at|failed tests)`)

const (
	// fewestWords is the least that a complaint has to have, if it is not to be found in any log.
	fewestWords = 3
	// mostPairs limits the lines that are saved of a match, and longestShown their length.
	mostPairs    = 8
	longestShown = 400
)

// counterpart returns the log's complaint that is the same as the trial's, or nil. That has all of its words, or else
// the same errors about the same things, as when another version of kubectl words them otherwise.
func (l *Log) counterpart(own complaint, pattern *regexp.Regexp, isTelling bool) *complaint {
	words := len(slices.DeleteFunc(strings.Fields(own.gist), func(word string) bool { return strings.Contains(word, "*") }))
	i := slices.IndexFunc(l.complaints, func(c complaint) bool {
		// A vague complaint within a much longer one is only the end of another error.
		isMostOfIt := len(l.telling(c)) == 0 && strings.Count(c.gist, " ")-1 <= 3*words
		return words >= fewestWords && (isTelling || isMostOfIt) && pattern.MatchString(c.gist)
	})
	clues := l.telling(own)
	if i < 0 && slices.ContainsFunc(clues, clue.Clue.IsNamed) {
		i = slices.IndexFunc(l.complaints, func(c complaint) bool { return slices.Equal(clues, l.telling(c)) })
	}
	if i < 0 {
		return nil
	}
	return &l.complaints[i]
}

// compare reports whether the trial's programs print the log's complaints. It needs the mutex.
func (l *Log) compare(trial *judge.Judged) (match, bool) {
	var subjects []mention.Subject
	for _, e := range trial.Events {
		if e.Type == trace.Miss && len(e.Subjects) > 0 && !slices.ContainsFunc(subjects, func(s mention.Subject) bool { return s.Label == e.Subjects[0].Label }) {
			subjects = append(subjects, e.Subjects[0])
		}
	}
	var m match
	var telling, vague []result.LinePair
	inLog, saysMore := map[string]bool{}, map[string]bool{}
	for _, own := range complaintsIn(trial.Plan, trial.Events) {
		pattern := patternOf(own.gist)
		if len(own.clues) == 0 && anyFailure.MatchString(own.gist) || slices.ContainsFunc(l.usual, pattern.MatchString) {
			continue
		}
		isTelling := len(l.telling(own)) > 0 || mention.Message{Text: own.text}.Names(subjects...)
		theirs := l.counterpart(own, pattern, isTelling)
		if theirs == nil {
			m.beyond++
			saysMore[own.program] = saysMore[own.program] || len(l.telling(own)) > 0
			continue
		}
		m.shared++
		m.clues = append(m.clues, l.telling(*theirs)...)
		inLog[own.program] = true
		pair := result.LinePair{
			At: theirs.at.String(), Log: mention.Shorten(excerpt(theirs.text, own.text), longestShown),
			Program: own.program, Trial: mention.Shorten(own.text, longestShown),
		}
		if isTelling {
			telling = append(telling, pair)
		} else {
			vague = append(vague, pair)
		}
	}
	m.Symptom = len(telling) == 0
	m.Lines = append(telling, vague...)[:min(m.shared, mostPairs)]
	for program := range inLog {
		// Had this been the cause, the log would have the program's error too, and not only its symptom.
		if m.Symptom && saysMore[program] {
			return m, false
		}
	}
	return m, m.shared > 0
}

// Review takes the findings from a trial whose faults make it fail in another way than the log shows. So only a match
// is confirmed, and it has to stay one while it is shrunk.
func (l *Log) Review(trial *judge.Judged) {
	if trial.Verdict != result.Fail || len(trial.Plan.Faults) == 0 {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	m, isMatch := l.compare(trial)
	if isMatch {
		l.matches[trial.Dir] = m
		return
	}
	trial.Reasons = append(trial.Reasons, Unlike)
	for _, finding := range trial.Findings {
		trial.Reasons = append(trial.Reasons, finding.Unconfirmed())
	}
	trial.Verdict, trial.Findings = result.Inconclusive, []result.Finding{}
}

// Unlike is the reason that Review gives.
const Unlike = "it fails, but does not print the log's complaints"

// IsUnlike reports whether Review has taken the trial's findings.
func IsUnlike(t result.Trial) bool { return slices.Contains(t.Reasons, Unlike) }

// closer orders matches: a cause before a symptom, then by what they share with the log, and then by what they do not.
func closer(a, b match) int {
	rank := func(m match) []int {
		if m.Symptom {
			return []int{1, -m.shared, m.beyond}
		}
		return []int{0, -len(m.clues), -m.shared, m.beyond}
	}
	return slices.Compare(rank(a), rank(b))
}

// Matches returns one for each cause among the flaws and the other trials with confirmed findings, the closest first.
func (l *Log) Matches(flaws []result.Flaw, trials []result.Trial) []result.Match {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var all []match
	add := func(t result.Trial, scenario string) {
		m, isMatch := l.matches[t.Dir]
		if isMatch && t.Verdict == result.Fail && !slices.ContainsFunc(all, func(other match) bool { return slices.Equal(other.Under, t.Under) }) {
			m.Faults, m.Under, m.Dir, m.Again, m.Scenario = t.Faults, t.Under, t.Dir, t.Again, scenario
			all = append(all, m)
		}
	}
	for _, flaw := range flaws {
		add(flaw.Trial, flaw.Scenario)
	}
	for _, t := range trials {
		add(t, "")
	}
	slices.SortStableFunc(all, closer)
	matches := []result.Match{}
	for _, m := range all {
		matches = append(matches, m.Match)
	}
	return matches
}

// IsSymptom reports whether the trial matches by no line that names a cause.
func (l *Log) IsSymptom(t result.Trial) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.matches[t.Dir].Symptom
}

// firstTries is how many plans a clue gets before a match that lacks it is taken for the answer.
const firstTries = 2

// IsAnswered reports whether one of the flaws is more than a match of symptoms, and no named clue that it lacks is
// still waiting for its first plans. Those may give a closer one.
func (l *Log) IsAnswered(flaws []result.Flaw, isTried func(plan string) bool) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.ContainsFunc(flaws, func(flaw result.Flaw) bool {
		m, isMatch := l.matches[flaw.Trial.Dir]
		return isMatch && !m.Symptom && !slices.ContainsFunc(l.leads, func(other lead) bool {
			first := other.plans[:min(len(other.plans), firstTries)]
			return other.isNamed && !slices.Contains(m.clues, stable(other.Clue)) && slices.ContainsFunc(first, func(plan string) bool { return !isTried(plan) })
		})
	})
}
