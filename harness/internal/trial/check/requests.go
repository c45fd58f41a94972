package check

import (
	"cmp"
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/expr"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Matches reports whether the request is one that the pattern selects, leaving nth to the caller.
func Matches(roles plan.Roles, pattern *scenario.Request, r *proxy.Request) bool {
	is := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	// An informer of a newer client lists by a watch that begins with every object.
	hasVerb := is(pattern.Verb, r.Verb) || pattern.Verb == "list" && r.StreamsList()
	return roles.Counts(r.Program, pattern.Program) && hasVerb &&
		is(pattern.Resource, r.Object.Resource) && is(pattern.Subresource, cmp.Or(r.Subresource, scenario.NoSubresource)) &&
		object.Matches(pattern.Namespace, r.Object.Namespace) && object.Matches(pattern.Name, r.Meant().Name)
}

// CountSent shows a request to the checks that count them all.
func (s *Set) CountSent(r *proxy.Request) { s.count(r, false) }

// CountAccepted shows it to those that count what the server accepted.
func (s *Set) CountAccepted(r *proxy.Request) { s.count(r, true) }

func (s *Set) count(r *proxy.Request, accepted bool) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	for _, count := range s.counters {
		count(r, accepted)
	}
}

func (s *Set) countRequests(c *Check, spec scenario.Check) error {
	expression, err := expr.Compile(spec.CEL, expr.Count)
	if err != nil {
		return err
	}
	var count atomic.Int64
	what := spec.Requests.String()
	if spec.Accepted {
		what += ", accepted"
	}
	c.evaluate = func() string {
		n := count.Load()
		if !expression.Holds(n) {
			return what + ": " + expression.Describe(n)
		}
		return ""
	}
	c.update(s.World.Cluster.Revision())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.counters = append(s.counters, func(r *proxy.Request, accepted bool) {
		if accepted == spec.Accepted && Matches(s.World.Roles(), spec.Requests, r) {
			count.Add(1)
			c.update(s.World.Cluster.Revision())
		}
	})
	return nil
}
