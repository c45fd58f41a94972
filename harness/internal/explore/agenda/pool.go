package agenda

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

const (
	// poolWeight limits the failures in one pool. A work queue doubles its pause with each, from 5 ms to 20 s at the twelfth.
	poolWeight = 12
	// mostPools is how many pools a fault may be in, without being screened, before it gets a trial alone.
	mostPools = 3
)

// Programs is what pooling has to know of those under test.
type Programs struct {
	// Operators holds those that make requests. A gate may give up at its first fault, so its faults are not pooled.
	Operators []string
	// Lease is the longest that one of them holds.
	Lease time.Duration
}

// poolOf returns what a candidate has in common with those that it may share a trial with, or "" if it needs one alone.
// Faults that only shift one program against another are never pooled, since together they would shift nothing.
func (p Programs) poolOf(c strategy.Candidate) string {
	f := c.Faults[0]
	if len(c.Faults) > 1 || len(c.Expect) > 0 || len(p.Operators) == 0 || c.Length > strategy.AWhile || f.Until != nil && f.Until.Step != "" {
		return ""
	}
	isOperators := slices.Contains(p.Operators, plan.ProgramOf(f))
	switch {
	case f.Reject != nil && f.Until == nil && isOperators && trace.IsRead(f.Reject.Verb):
		return "read"
	case f.Late != nil && isBinding(f.Late), f.Unserved != "" && c.Length != 0:
		return fmt.Sprint(c.Kind, c.Length)
	case f.Lingers != "":
		return c.Kind
	case f.Kill != "" && (f.From == nil || f.From.Response == nil), f.Stale != nil && f.Stale.Mount != "":
	case f.Reject != nil && f.Until != nil && !f.Until.Then.IsZero(): // it fails as many requests as a whole pool may
	case isOperators && slices.Contains([]string{"reject", "lose", "hold", "stale", "kill", "silent", "rotateToken"}, f.Kind()):
		return c.Kind
	}
	return ""
}

func isBinding(target *scenario.Target) bool {
	id, _ := object.ParseName(target.Object) // explore has spelled it
	return id.Resource == object.RoleBindings || id.Resource == object.ClusterRoleBindings
}

// overlap reports whether two faults are sure to be on together for one program, so that no trace is needed to show it.
// Only the other lives have a point of rest between their steps.
func overlap(one, other strategy.Candidate) bool {
	a, b := one.Faults[0], other.Faults[0]
	stepOf := func(f scenario.Fault) string { return cmp.Or(f.From, &scenario.Trigger{}).Step }
	lasts := faultkind.Of(a.Kind()).Family == faultkind.SlowDeletion || a.Stale != nil
	return lasts && plan.ProgramOf(a) == plan.ProgramOf(b) && (one.Life == "" || stepOf(a) == stepOf(b))
}

func weightOf(f scenario.Fault) int {
	if f.Until == nil {
		return 1
	}
	return max(1, f.Until.Missed.Min)
}

// Pool returns one candidate with the faults of all the members, and with time for a program to get over each in turn.
func (p Programs) Pool(members []strategy.Candidate) strategy.Candidate {
	pool := strategy.Candidate{Kind: members[0].Kind, Life: members[0].Life}
	var setbacks time.Duration
	for _, c := range members {
		f := c.Faults[0]
		setbacks += time.Duration(weightOf(f))*atOnce + 2*cmp.Or(f.Until, &scenario.Trigger{}).Then.Min
		if f.Kill != "" {
			setbacks += 2 * p.Lease
		}
		pool.Stretch = max(pool.Stretch, c.Stretch)
		pool.DefaultRecovery = pool.DefaultRecovery || c.DefaultRecovery
	}
	pool.Stretch += setbacks
	for _, c := range members {
		f := c.Faults[0]
		if f.Until != nil && !f.Until.AtMost.IsZero() && f.From == nil {
			until := *f.Until
			until.AtMost = scenario.Span{Min: until.AtMost.Min + setbacks, Max: until.AtMost.Max + setbacks}
			f.Until = &until
		}
		pool.Faults = append(pool.Faults, f)
	}
	return pool
}

// fill returns the first item with those after it that may share its trial.
func (a *Agenda) fill(first *item) []*item {
	members := []*item{first}
	weight := weightOf(first.Faults[0])
	for _, other := range a.items {
		if first.pool == "" || other == first || other.pool != first.pool || !a.isReady(other) || weight+weightOf(other.Faults[0]) > poolWeight {
			continue
		}
		isRival := func(member *item) bool {
			return member.rivals[other] || other.rivals[member] || overlap(member.Candidate, other.Candidate)
		}
		if !slices.ContainsFunc(members, isRival) {
			members = append(members, other)
			weight += weightOf(other.Faults[0])
		}
	}
	return members
}

// Passed takes a pool in which nothing went wrong. It screens each fault that fired and that no other can have masked.
func (a *Agenda) Passed(members []strategy.Candidate, readings []Reading, dir string) {
	for i, c := range members {
		it := a.byName[c.String()]
		it.state = waiting
		it.pools++
		for _, rival := range readings[i].Rivals {
			it.rivals[a.byName[members[rival].String()]] = true
		}
		switch {
		case readings[i].FirstHit != 0 && len(readings[i].Rivals) == 0:
			a.cover(it, Cover{Pool: dir, Evidence: readings[i].Evidence})
		case it.pools >= mostPools || readings[i].FirstHit == 0 && it.pools > 1:
			it.pool = ""
		}
	}
}

// suspect reports whether member i of a pool is among the likeliest to blame for findings about those objects. If any
// member's fault is in one of the objects, the suspects are that member and the one before it, whose write came just
// before. Otherwise they are the members whose fault a program did not get over.
func suspect(members []strategy.Candidate, readings []Reading, i int, objects []string) bool {
	isIn := func(c strategy.Candidate) bool { return slices.Contains(objects, c.Dependency()) }
	if slices.ContainsFunc(members, isIn) {
		return slices.ContainsFunc(members[i:min(i+2, len(members))], isIn)
	}
	return !readings[i].Recovered
}

// Failed takes a pool that did not pass, with the objects that its findings are about, and splits it.
func (a *Agenda) Failed(members []strategy.Candidate, readings []Reading, objects []string) {
	var suspects, others, unfired []*item
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(readings[i].FirstHit, readings[j].FirstHit) })
	for _, i := range order {
		it := a.byName[members[i].String()]
		it.state, it.wasInFailure = waiting, it.wasInFailure || readings[i].FirstHit != 0
		switch {
		case readings[i].FirstHit == 0:
			unfired = append(unfired, it)
		case suspect(members, readings, i, objects):
			suspects = append(suspects, it)
		default:
			others = append(others, it)
		}
	}
	if len(suspects) == 0 || len(others) == 0 {
		fired := slices.Concat(suspects, others)
		if len(fired) == 0 {
			fired, unfired = unfired, nil
		}
		suspects, others = fired[:len(fired)/2], fired[len(fired)/2:]
	}
	for i, part := range [][]*item{suspects, others, unfired} {
		for _, it := range part {
			it.pool += string(rune('a' + i))
			// Of two, a pool and then each alone would take more trials than each alone at once.
			if len(part) <= 2 && i < 2 {
				it.pool = ""
			}
			it.isSuspect = i == 0
		}
	}
}
