package like

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/like/clue"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/explore/turns"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// lead is a clue of the log, and the plans that it has put first.
type lead struct {
	clue.Clue
	at    input.Position
	plans []string
	// isNamed says that its line names something. One that does not, such as a refused connection, is most often noise.
	isNamed bool
}

// suspect is a fault that may be behind a clue.
type suspect struct {
	scenario.Fault
	length strategy.Length
	// of is what it is in, as far as that is an object, and webhooks are the names of those that it takes away.
	of       object.ID
	webhooks []string
}

func suspectOf(c strategy.Candidate, manifests manifest.Set) suspect {
	f := c.Faults[0]
	s := suspect{Fault: f, length: c.Length}
	parts := strings.Split(plan.Dependency(f), "/")
	s.of.Resource = parts[0]
	if len(parts) > 1 {
		s.of.Name = parts[len(parts)-1]
	}
	for item := range manifests.All() {
		if item.GetName() == f.WebhookDown {
			for _, webhook := range manifest.References(item.Object) {
				s.webhooks = append(s.webhooks, webhook.Name)
			}
		}
	}
	return s
}

// isAbout reports whether the clue is about the object, as far as both are known.
func isAbout(c clue.Clue, id object.ID) bool {
	return c.IsOf(id.Resource) && (c.Name == "" || object.Matches(id.Name, c.Name) || gist(id.Name) == gist(c.Name))
}

func isAboutAPI(c clue.Clue, unserved string) bool {
	crd, isCRD := strings.CutPrefix(unserved, "crd/")
	group, _, _ := strings.Cut(c.Name, "/")
	if isCRD {
		return !c.IsNamed() || c.IsOf(crd) || strings.HasSuffix(crd, "."+group)
	}
	return unserved != "" && (c.Name == "" || c.Name == unserved)
}

// codes are the statuses with which the server gives those errors.
var codes = map[clue.Kind]int{
	clue.Conflict: http.StatusConflict, clue.Throttled: http.StatusTooManyRequests, clue.ServerError: http.StatusInternalServerError,
}

// fits says, of each way in which a clue can come about, whether the fault is that one. The likeliest is first.
func (s suspect) fits(c clue.Clue) []bool {
	isSame := isAbout(c, s.of)
	lags := s.Stale != nil && c.IsOf(s.of.Resource)
	serverGone := s.Outage != "" || s.Kill == faultkind.APIServer
	killedMidway := s.Kill != "" && s.From != nil && s.From.Response != nil
	switch c.Kind {
	case clue.Missing:
		return []bool{s.Late != nil && (isSame || !c.IsNamed()), s.Hold != nil && c.IsOf(s.of.Resource), lags}
	case clue.MissingKey:
		return []bool{s.Incomplete != "" && (isSame || !c.IsNamed())}
	case clue.Terminating:
		return []bool{s.Lingers != "" && isSame, s.Lingers != ""}
	case clue.Forbidden:
		return []bool{s.Late != nil && strings.HasSuffix(s.of.Resource, "rolebindings"), s.Late != nil && strings.HasSuffix(s.of.Resource, "roles")}
	case clue.Unserved:
		fits := isAboutAPI(c, s.Unserved)
		return []bool{fits && strings.HasPrefix(s.Unserved, "crd/"), fits}
	case clue.Certificate:
		return []bool{s.Incomplete != "" && strings.HasSuffix(s.Fields[0], "/caBundle"), s.Rotate != "", s.Stale != nil && s.Stale.Mount != "", s.RotateCA != ""}
	case clue.Webhook:
		isCalled := s.WebhookDown != "" && (slices.Contains(s.webhooks, c.Name) || c.IsOf(s.WebhookDown))
		return []bool{isCalled, s.Stale != nil && s.Stale.Mount != ""}
	case clue.Conflict:
		return []bool{s.Code == codes[c.Kind] && (isSame || !c.IsNamed()), lags, s.Lose != nil && isSame}
	case clue.Exists:
		return []bool{s.Lose != nil && isSame, lags, killedMidway && isSame, s.Lingers != "" && isSame}
	case clue.Interrupted:
		isRelease := s.of.Resource == object.Secrets.Key()
		return []bool{killedMidway && isRelease, s.Lingers != "" && isRelease, (s.Reject != nil || s.Lose != nil) && isRelease}
	case clue.LostLease:
		return []bool{s.Pause != "", s.Silent != "", serverGone}
	case clue.DNS:
		return []bool{s.DNSDown != "", s.Late != nil && s.of.Resource == object.Services.Key() && strings.HasPrefix(c.Name+".", s.of.Name+".")}
	case clue.Connection:
		return []bool{s.Unreachable != "", serverGone}
	case clue.Unauthorized:
		return []bool{s.RotateToken != "", s.Kubeconfig != nil && s.Kubeconfig.Broken == "unauthorized"}
	}
	return []bool{s.Reject != nil && s.Code == codes[c.Kind]}
}

// isClustersOwn is true of the permissions that Kubernetes' components lack while a cluster starts, as every node's log shows.
func isClustersOwn(c clue.Clue) bool {
	return c.Kind == clue.Forbidden && strings.HasPrefix(c.Name, "system:") && !strings.HasPrefix(c.Name, "system:serviceaccount:")
}

// clues returns the log's, each once, but for those in lines that the clean runs print too. The ones that name something come first.
func (l *Log) clues() []lead {
	var named, others []lead
	seen := map[clue.Clue]bool{}
	for _, c := range l.complaints {
		for _, found := range c.clues {
			// An error that one program waits out in every run may be the end of another, which words it otherwise.
			if seen[stable(found)] || isClustersOwn(found) || l.harmless[stable(found)] && l.isUsual(c) {
				continue
			}
			if slices.ContainsFunc(c.clues, clue.Clue.IsNamed) {
				named = append(named, lead{Clue: found, at: c.at, isNamed: true})
			} else {
				others = append(others, lead{Clue: found, at: c.at})
			}
			seen[stable(found)] = true
		}
	}
	return append(named, others...)
}

// Has reports whether the log has a clue of one of those kinds.
func (l *Log) Has(kinds ...clue.Kind) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.ContainsFunc(l.clues(), func(found lead) bool { return slices.Contains(kinds, found.Kind) })
}

const (
	// perClue limits the plans that a clue puts first, and mostLeads the clues that do.
	perClue   = 6
	mostLeads = 12
)

// Order returns the candidates with those first that the log suggests, which it marks. The clues take turns. Of the
// further candidates it keeps only those that are suggested.
func (l *Log) Order(candidates, further []strategy.Candidate, manifests manifest.Set) []strategy.Candidate {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	all := slices.Clone(candidates)
	seen := map[string]bool{}
	for i, c := range slices.Concat(candidates, further) {
		if i >= len(candidates) && !seen[c.String()] {
			all = append(all, c)
		}
		seen[c.String()] = true
	}
	var suspects []suspect
	for _, c := range all {
		suspects = append(suspects, suspectOf(c, manifests))
	}
	lists := map[bool][][]int{}
	for _, found := range l.clues() {
		if len(lists[true])+len(lists[false]) == mostLeads {
			break
		}
		list := likeliest(found.Clue, suspects)
		if len(list) == 0 {
			continue
		}
		lists[found.isNamed] = append(lists[found.isNamed], list)
		for _, i := range list {
			found.plans = append(found.plans, all[i].String())
		}
		l.leads = append(l.leads, found)
	}
	var first []strategy.Candidate
	for _, i := range slices.Concat(turns.Take(lists[true]...), turns.Take(lists[false]...), l.named(suspects[:len(candidates)])) {
		if !all[i].Suggested {
			all[i].Suggested = true
			first = append(first, all[i])
		}
	}
	return append(first, slices.DeleteFunc(all[:len(candidates)], func(c strategy.Candidate) bool { return c.Suggested })...)
}

// likeliest returns the indexes of the suspects that fit the clue best.
func likeliest(c clue.Clue, suspects []suspect) []int {
	var ways [][]int
	for i, s := range suspects {
		fits := s.fits(c)
		if ways == nil {
			ways = make([][]int, len(fits))
		}
		way := slices.Index(fits, true)
		// A fault of minutes can take as long as dozens of others, so only a clue that names its very dependency is worth one.
		isExact := c.IsNamed() && c.Kind != clue.Forbidden
		if way >= 0 && (s.length < strategy.Minutes || s.length == strategy.Minutes && isExact) {
			ways[way] = append(ways[way], i)
		}
	}
	list := turns.Take(ways...)
	return list[:min(len(list), perClue)]
}

// named returns the first suspect for each object whose name is in a complaint, for programs that use their own words.
func (l *Log) named(suspects []suspect) []int {
	var list []int
	seen := map[object.ID]bool{}
	for i, s := range suspects {
		name := gist(s.of.Name)
		if seen[s.of] || len(name) < len(" db ") || name == " default " || len(list) == perClue {
			continue
		}
		seen[s.of] = true
		if slices.ContainsFunc(l.complaints, func(c complaint) bool { return strings.Contains(c.gist, name) && !l.isUsual(c) }) {
			list = append(list, i)
		}
	}
	return list
}

func (l *Log) isUsual(c complaint) bool {
	return slices.ContainsFunc(l.usual, func(usual string) bool { return strings.HasSuffix(c.gist, usual) })
}
