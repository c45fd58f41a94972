package agenda

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// shorter gives, for each length of a fault, the one whose trial shows whether it is worth a trial too.
var shorter = map[strategy.Length]strategy.Length{
	strategy.AWhile: strategy.Brief, strategy.ForGood: strategy.Brief, strategy.Minutes: strategy.AWhile, strategy.AnHour: strategy.Minutes,
}

type rung struct {
	fault  string
	length strategy.Length
}

// at returns the item with the same fault at another length, or nil if that is not on this agenda.
func (a *Agenda) at(it *item, length strategy.Length) *item { return a.rungs[rung{it.fault, length}] }

// standIn returns the plan that stands for the item, or "". If it has to wait for a trial to say so, isDecided is false.
func (a *Agenda) standIn(it *item) (name string, isDecided bool) {
	if it.isFirst {
		return "", true
	}
	before, brief := a.at(it, shorter[it.Length]), a.at(it, strategy.Brief)
	switch {
	case a.byName[it.SameAs] != nil:
		return it.SameAs, true
	case it.Length <= strategy.Brief || before == nil || brief == nil:
		return "", true
	case before.state < same:
		return "", false
	case before.state == same:
		return before.cover.SameAs, true
	case before.verdict == Unclear:
		return "", true
	case before.verdict == Failed && it.Length != strategy.ForGood, before.cover.Manner == "":
		return before.name, true // the flaw is known by now, or the fault cannot fire
	case it.Length >= strategy.Minutes && !before.cover.Waits, it.Length == strategy.AnHour && before.cover.Steady:
		return before.name, true
	}
	return a.sibling(it, brief)
}

// sibling looks for an earlier fault of that length which the programs met in the same manner when it was brief.
func (a *Agenda) sibling(it, brief *item) (name string, isDecided bool) {
	classOf := func(brief *item) string { return fmt.Sprint(brief.Kind, brief.Idle, brief.verdict, brief.cover.Manner) }
	class := classOf(brief)
	for _, other := range a.items {
		otherBrief := a.at(other, strategy.Brief)
		switch {
		case other == it:
			return "", true
		case other.Length != it.Length || other.state == same || otherBrief == nil || otherBrief.state <= same || classOf(otherBrief) != class:
		case other.state < same:
			return "", false
		case other.verdict == Passed:
			return other.name, true
		}
	}
	return "", true
}

// settle leaves out the items that another stands for.
func (a *Agenda) settle() {
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for _, it := range a.items {
			if it.state != waiting {
				continue
			}
			name, _ := a.standIn(it)
			if name != "" {
				a.cover(it, Cover{SameAs: name})
				hasChanged = true
			}
		}
	}
}

// LeaveOutIfLike leaves all the plans out if those of another life differ from them only in the names of objects and
// steps, and reports whether it did.
func (a *Agenda) LeaveOutIfLike(others []strategy.Candidate) bool {
	if len(others) != len(a.items) {
		return false
	}
	like := map[string][]string{}
	for _, c := range others {
		shape := shapeOf(c)
		like[shape] = append(like[shape], c.String())
	}
	standIns := map[*item]string{}
	for _, it := range a.items {
		shape := shapeOf(it.Candidate)
		if len(like[shape]) == 0 {
			return false
		}
		standIns[it], like[shape] = like[shape][0], like[shape][1:]
	}
	for _, it := range a.items {
		if it.state == waiting && !it.isFirst {
			a.cover(it, Cover{SameAs: standIns[it]})
		}
	}
	return true
}

func shapeOf(c strategy.Candidate) string {
	f := c.Faults[0]
	resource, _, _ := strings.Cut(c.Dependency(), "/")
	request := cmp.Or(f.Reject, f.Lose, cmp.Or(f.From, &scenario.Trigger{}).Response, &scenario.Request{})
	return fmt.Sprintln(c.Kind, plan.ProgramOf(f), resource, request.Verb, request.Subresource)
}
