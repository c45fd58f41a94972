package fault

import (
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/scenario"
)

// selection picks the requests that reject, hold, delay and lose act on.
type selection struct {
	*fault
	pattern        *scenario.Request
	matched, taken atomic.Int64
}

func newSelection(f *fault, pattern *scenario.Request) *selection {
	return &selection{fault: f, pattern: pattern}
}

// takes reports whether the fault acts on the request. It acts from the nth that matches: on as many as times says,
// or else on that one alone. Without either it acts on all.
func (s *selection) takes(r *proxy.Request) bool {
	if !s.isActing() || !check.Matches(s.World.Roles(), s.pattern, r) {
		return false
	}
	first := max(1, s.pattern.Nth.Min)
	times := s.spec.Times.Min
	if times == 0 && !s.pattern.Nth.IsZero() {
		times = 1
	}
	n := int(s.matched.Add(1))
	return n >= first && (times == 0 || n < first+times)
}

// took records the miss. Any of the phrases counts as naming the cause too.
func (s *selection) took(r *proxy.Request, outcome string, phrases ...string) {
	subject := mention.Subject{Label: r.HTTP.URL.Path, Phrases: []string{r.HTTP.URL.Path}}
	subjects := []mention.Subject{subject}
	collection := r.Object
	if collection.Resource != "" {
		subjects[0] = s.World.Subject(r.Object)
		// A create's URL has no name in it, and so neither have most errors about one.
		collection.Name = ""
		if r.Verb == "create" {
			subjects = append(subjects, s.World.Subject(collection))
		}
	}
	subjects[0].Phrases = append(subjects[0].Phrases, phrases...)
	s.missed(r, miss{outcome: outcome, byName: r.Object.Name != "", subjects: subjects})
	times := s.spec.Times.Min
	if times > 0 && int(s.taken.Add(1)) == times {
		close(s.spent)
	}
}
