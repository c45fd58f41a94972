// Package departure says how a program behaved otherwise in a failing trial than in runs without faults. It is a function
// of their traces alone, has no part in any verdict, and says nothing where those do not tell.
package departure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Clean is a run of the same steps without faults, and its folder within the results.
type Clean struct {
	Dir    string
	Events []trace.Event
}

// comparison is of one program's conduct in the failing trial and in the clean runs, of which the first is shown.
type comparison struct {
	*history.History
	findings []result.Finding
	program  string
	here     *conduct
	cleans   []*conduct
	// since is the Seq from which a fault can have changed anything.
	since int64
	// missing holds acts of the first clean run, and extra acts of the failing trial.
	missing, extra []difference
	// at is the departure, in words too.
	at   *act
	text string
}

// Of returns the departure of the program that has most to do with the findings, or nil.
func Of(p *plan.Plan, events []trace.Event, findings []result.Finding, cleans []Clean) *result.Departure {
	h := history.Of(p, events)
	since := firstMet(h)
	if since == 0 || len(cleans) == 0 {
		return nil
	}
	madeUp := p.MadeUp
	if len(cleans) == 1 {
		// Only two runs side by side show which names a program draws at random.
		madeUp = names.MadeUp(madeUp, events, cleans[0].Events)
	}
	var best *comparison
	for _, program := range slices.Sorted(maps.Keys(h.Roles)) {
		if !h.Roles.Counts(program, "") {
			continue
		}
		c := &comparison{History: h, findings: findings, program: program, since: since, here: conductOf(p, events, program, madeUp)}
		for _, clean := range cleans {
			c.cleans = append(c.cleans, conductOf(p, clean.Events, program, madeUp).stopWith(events))
		}
		c.compare()
		c.depart()
		if c.at != nil && c.weight() > 0 && (best == nil || c.weight() > best.weight()) {
			best = c
		}
	}
	if best == nil {
		return nil
	}
	at := best.here.shown(best.at.Event, best.text)
	at.AtMs = best.here.shown(cmp.Or(best.at.miss, best.at.Event), "").AtMs // as the timeline has it
	for _, d := range best.extra {
		if d.act == best.at && d.clean == 0 && d.here > 1 {
			at.Times = d.here
		}
	}
	return &result.Departure{
		Program: best.program, Clean: cleans[0].Dir, At: at,
		Missing: best.list(best.missing, best.cleans[0]), Extra: best.list(best.extra, best.here),
		Log: best.log(), Unlogged: best.unlogged(), Advice: best.advice(), Rows: best.rows(),
	}
}

// firstMet returns the Seq at which anybody first ran into a fault, or else at which one began. It is 0 without any.
func firstMet(h *history.History) int64 {
	var met, begun []int64
	for _, f := range h.Faults {
		if f.Begin != nil {
			begun = append(begun, f.Begin.Seq)
		}
		switch {
		case len(f.Hits) == 0:
		case f.Hits[0].Verb == "watch":
			met = append(met, f.Hits[0].Seq)
		case f.Hits[0].Type == trace.FaultFired && f.Begin != nil:
			met = append(met, f.Begin.Seq) // what it does may be recorded before that it has been done
		default:
			met = append(met, cmp.Or(f.Hits[0].Request, f.Hits[0].Seq))
		}
	}
	slices.Sort(met)
	slices.Sort(begun)
	return cmp.Or(append(met, begun...)...)
}

// weight is 0 for a program that neither met a fault nor has to do with a finding, and so differs only in consequence.
func (c *comparison) weight() (weight int) {
	if c.wasHit() {
		weight += 4
	}
	if slices.ContainsFunc(slices.Concat(c.missing, c.extra), func(d difference) bool { return d.stored && c.concerns(d.act) }) {
		weight += 4
	}
	if slices.ContainsFunc(c.findings, func(f result.Finding) bool { return c.Roles.Means(f.Program, c.program) }) {
		weight += 2
	}
	// A gate that hangs is often only waiting for an operator.
	if weight > 0 && c.Roles.IsOperator(c.program) {
		weight += 3
	}
	return weight
}

func (c *comparison) wasHit() bool {
	return slices.ContainsFunc(c.Faults, func(f *history.Fault) bool {
		return slices.ContainsFunc(f.Hits, func(hit *trace.Event) bool { return hit.Program == c.program })
	}) || c.here.first(c.since, func(a *act) bool { return a.Type == trace.Mount }) != nil
}

// concerns reports whether a finding is about the act's object.
func (c *comparison) concerns(a *act) bool {
	name := a.target.String()
	return a.target.Name != "" && slices.ContainsFunc(c.findings, func(f result.Finding) bool {
		return f.Object == name || strings.Contains(f.Message, name+" ") || strings.Contains(f.Message, name+":")
	})
}

func (c *comparison) family(e *trace.Event) faultkind.Family {
	if e == nil || c.FaultOf(e) == nil {
		return ""
	}
	return c.FaultOf(e).Traits.Family
}

// depart finds the first act that plainly went otherwise. What a fault keeps from a list or a watch may never be
// noticed, so that is the departure only if nothing else is.
func (c *comparison) depart() {
	c.at = c.here.first(c.since, func(a *act) bool {
		switch {
		case a.miss != nil:
			return a.failed() || !a.Reads() || a.target.Name != "" && a.Verb == "get"
		case a.Type == trace.Exit && a.Fault != 0:
			return c.family(a.Event) == faultkind.Restart
		}
		return slices.ContainsFunc(c.extra, func(d difference) bool { return d.act == a })
	})
	if c.at != nil {
		c.text = c.at.text() + c.contrast(c.at)
		return
	}
	c.at = c.here.first(c.since, func(a *act) bool { return a.miss != nil || a.Type == trace.Miss || a.Type == trace.Mount })
	switch {
	case c.at != nil:
		c.text = c.at.text()
	case len(c.missing) > 0 && (c.missing[0].stored || !c.Roles.IsOperator(c.program)):
		c.at = c.here.last(math.MaxInt64, func(a *act) bool { return a.isRequest() || a.Type == trace.Exit && !c.Roles.IsOperator(c.program) })
		if c.at != nil {
			c.text = c.at.text() + ", and does no more"
		}
	}
}

// wasStopped reports whether the departure is that a fault ended the program.
func (c *comparison) wasStopped() bool { return c.at.Type == trace.Exit && c.at.Fault != 0 }

// interrupted returns the change that the program had just made when it was stopped, or nil.
func (c *comparison) interrupted() *act {
	before := c.here.last(c.at.Seq, isStored)
	if before == nil || c.at.At-before.At > time.Second {
		return nil
	}
	return before
}

// contrast says what a clean run has in the place of the act.
func (c *comparison) contrast(a *act) string {
	clean := c.cleans[0]
	same := clean.first(clean.from, func(other *act) bool { return other.name == a.name })
	switch {
	case a.Type == trace.Exit && a.Fault != 0:
		before := c.interrupted()
		if before != nil {
			return " after " + before.name
		}
		return ""
	case a.miss == nil && same == nil:
		return ", unlike in a clean run"
	case a.miss == nil && !a.failed():
		return ", more often than in a clean run"
	case same != nil && a.code != 0 && same.code != a.code:
		return fmt.Sprintf(", where a clean run gets %d", same.code)
	}
	return ""
}
