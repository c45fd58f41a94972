package departure

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// difference is an act that one side has more often than the other, with how often each has it.
type difference struct {
	*act
	here, clean int
}

// tally holds the acts of one key: how many there are in all, and those from the point at which the runs are alike.
type tally struct {
	total int
	since []*act
}

func (c *conduct) tallies() map[string]tally {
	tallies := map[string]tally{}
	for _, a := range c.acts {
		t := tallies[a.key()]
		t.total++
		if a.Seq > c.from {
			t.since = append(t.since, a)
		}
		tallies[a.key()] = t
	}
	return tallies
}

// compare finds what lies outside the range of all clean runs. An act on the border of two steps may fall on either side,
// so it has to do that both in the whole run and since the last step that the faults left alone.
func (c *comparison) compare() {
	c.findCommonPoint()
	here := c.here.tallies()
	var cleans []map[string]tally
	for _, clean := range c.cleans {
		cleans = append(cleans, clean.tallies())
	}
	span := func(key string) (totals, since []int) {
		for _, clean := range cleans {
			totals, since = append(totals, clean[key].total), append(since, len(clean[key].since))
		}
		return totals, since
	}
	for key, t := range cleans[0] {
		totals, since := span(key)
		count := len(here[key].since)
		if here[key].total >= slices.Min(totals) || count >= slices.Min(since) {
			continue
		}
		a := t.since[count]
		isWork := a.stored || a.Reads() && !a.failed() && (a.Verb != "watch" || here[key].total == 0)
		if isWork && (count == 0 || c.isCounted(a)) {
			c.missing = append(c.missing, difference{a, count, len(t.since)})
		}
	}
	for key, t := range here {
		totals, since := span(key)
		usual := slices.Max(since)
		if t.total <= slices.Max(totals) || len(t.since) <= usual {
			continue
		}
		// Creations are told apart by their order. Of changes to one object, any may be the one too many.
		surplus := t.since
		if surplus[0].Verb == "create" {
			surplus = surplus[usual:]
		}
		i := slices.IndexFunc(surplus, func(a *act) bool { return a.Seq >= c.since })
		if i < 0 {
			continue
		}
		a := surplus[i]
		if c.matters(a) && (slices.Max(totals) == 0 || a.stored && usual == 0 || c.isCounted(a)) {
			c.extra = append(c.extra, difference{a, len(t.since), usual})
		}
	}
	c.missing = withoutPassing(c.missing)
	slices.SortFunc(c.missing, c.byInterest)
	slices.SortFunc(c.extra, c.byInterest)
}

// matters is false of what tells nothing by being done only here: a request without any effect, what a fault itself did,
// and a conflict that any run may have, unless the write is then missing.
func (c *comparison) matters(a *act) bool {
	if a.code == http.StatusConflict && a.Verb != "create" && a.miss == nil {
		return slices.ContainsFunc(c.missing, func(d difference) bool { return d.name == a.name })
	}
	return a.stored || a.failed() || a.Type == trace.Unanswered || a.Type == trace.Exit && a.Fault == 0
}

// withoutPassing leaves out the objects that a clean run makes and then deletes. A program that was held up may skip those.
func withoutPassing(missing []difference) []difference {
	verbs := map[object.ID][]string{}
	for _, d := range slices.SortedFunc(slices.Values(missing), func(a, b difference) int { return cmp.Compare(a.Seq, b.Seq) }) {
		if d.Verb == "create" || d.Verb == "delete" {
			verbs[d.target] = append(verbs[d.target], d.Verb)
		}
	}
	return slices.DeleteFunc(missing, func(d difference) bool { return slices.Equal(verbs[d.target], []string{"create", "delete"}) })
}

// isCounted is false of what a correct program may do any number of times, such as reading or bringing a status up to date.
func (c *comparison) isCounted(a *act) bool {
	return a.stored && (a.Verb == "create" || a.Verb == "delete" || c.concerns(a) && a.Subresource == "")
}

// findCommonPoint sets each run's from to the last begin or end of a step that all runs have, before any fault was met.
func (c *comparison) findCommonPoint() {
	for _, turn := range slices.Backward(c.here.events[:c.since-1]) {
		if turn.Type != trace.StepBegin && turn.Type != trace.StepEnd {
			continue
		}
		isCommon := true
		for _, clean := range c.cleans {
			clean.from = int64(1 + slices.IndexFunc(clean.events, func(e trace.Event) bool { return e.Type == turn.Type && e.Step == turn.Step }))
			isCommon = isCommon && clean.from > 0
		}
		if isCommon {
			c.here.from = turn.Seq
			return
		}
	}
}

// byInterest puts first the changes to what the findings are about, then other changes, and reads last.
func (c *comparison) byInterest(a, b difference) int {
	rank := func(d difference) int {
		return slices.Index([]bool{d.stored && c.concerns(d.act), d.stored, d.failed() || !d.isRequest(), true}, true)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Seq, b.Seq))
}

const mostListed = 20

// list leaves out the departure itself. Reads follow from what a program changes, so they are listed only if no change is.
func (c *comparison) list(differences []difference, in *conduct) []result.Act {
	var acts []result.Act
	hasChange := slices.ContainsFunc(slices.Concat(c.missing, c.extra), func(d difference) bool { return d.stored })
	for _, d := range differences {
		isSaid := d.act == c.at && d.clean == 0 || d.name == c.at.name && d.Reads()
		isMinor := d.isRequest() && !d.stored && (!d.failed() || d.Reads() && d.miss == nil) && hasChange
		if isSaid || isMinor || len(acts) == mostListed {
			continue
		}
		shown := in.shown(d.Event, d.key())
		if d.here > 0 && d.clean > 0 {
			shown.Text += fmt.Sprintf(" (%d here, %d in a clean run)", d.here, d.clean)
		} else if d.here > 1 {
			shown.Times = d.here
		}
		acts = append(acts, shown)
	}
	return acts
}
