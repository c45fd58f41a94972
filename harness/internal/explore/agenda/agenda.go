// Package agenda decides how few trials will cover a life's plans. It screens many faults in one trial, which is a pool,
// and leaves out the plans that another stands for. It runs nothing, and is not safe for concurrent use.
package agenda

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
)

// Cover says how a plan has been covered without a trial of its own.
type Cover struct {
	// Pool is the folder of the trial that screened it. Otherwise SameAs describes the plan that stands for it.
	Pool   string `json:"pool,omitempty"`
	SameAs string `json:"sameAs,omitempty"`
	Evidence
}

// Verdict is what came of a plan's own trial.
type Verdict int

// The verdicts. A fault that never fired has Passed, with no Manner in its evidence.
const (
	Passed Verdict = iota
	Failed
	Unclear
)

type state int

const (
	waiting state = iota
	running
	same
	screened
	tried
)

type item struct {
	strategy.Candidate
	// name describes it, and fault does so without its length.
	name, fault string
	state       state
	verdict     Verdict
	cover       Cover
	// isFirst says that it is to have a trial of its own, before the others.
	isFirst bool
	// pool is what it has in common with those that it may share a trial with, and pools counts the trials that it has shared.
	pool  string
	pools int
	// rivals holds the items that may have masked it in one of those, and wasInFailure says that one of those failed.
	rivals       map[*item]bool
	wasInFailure bool
	// isSuspect says that it is among the likeliest to blame for the last of those, and so comes next.
	isSuspect bool
}

// Agenda holds plans in the order in which they are to be tried.
type Agenda struct {
	items   []*item
	byName  map[string]*item
	rungs   map[rung]*item
	onCover func(strategy.Candidate, Cover)
}

// New returns an agenda on which the first plans each get a trial of their own, and the rest are covered as cheaply as can be.
// It tells onCover of each plan that it takes as covered.
func New(first, rest []strategy.Candidate, programs Programs, onCover func(strategy.Candidate, Cover)) *Agenda {
	a := &Agenda{byName: map[string]*item{}, rungs: map[rung]*item{}, onCover: onCover}
	for i, c := range slices.Concat(first, rest) {
		it := &item{Candidate: c, name: c.String(), isFirst: i < len(first), rivals: map[*item]bool{}}
		if !it.isFirst {
			it.pool = programs.poolOf(c)
		}
		if c.Length != 0 {
			it.fault = c.Faults[0].String()
			a.rungs[rung{it.fault, c.Length}] = it
		}
		a.items = append(a.items, it)
		a.byName[it.name] = it
	}
	return a
}

// Alone returns an agenda on which each plan gets a trial of its own.
func Alone(plans []strategy.Candidate) *Agenda { return New(plans, nil, Programs{}, nil) }

// Recall takes a plan as an earlier run has covered it.
func (a *Agenda) Recall(c strategy.Candidate, cover Cover) { a.cover(a.byName[c.String()], cover) }

func (a *Agenda) cover(it *item, cover Cover) {
	it.cover, it.state = cover, screened
	if cover.SameAs != "" {
		it.state = same
	}
	a.onCover(it.Candidate, cover)
}

// Tried takes what came of a plan's own trial.
func (a *Agenda) Tried(c strategy.Candidate, verdict Verdict, evidence Evidence) {
	it := a.byName[c.String()]
	it.state, it.verdict, it.cover = tried, verdict, Cover{Evidence: evidence}
}

func (a *Agenda) isReady(it *item) bool {
	if it.state != waiting {
		return false
	}
	_, isDecided := a.standIn(it)
	return isDecided
}

// HasNext reports whether a trial can begin now. If not, one that is on may still lead to more. A nil agenda has none.
func (a *Agenda) HasNext() bool {
	if a == nil {
		return false
	}
	a.settle()
	return slices.ContainsFunc(a.items, a.isReady)
}

// HasSuspect reports whether a plan is waiting that may be to blame for a pool's failure.
func (a *Agenda) HasSuspect() bool {
	return a != nil && slices.ContainsFunc(a.items, func(it *item) bool { return it.isSuspect && a.isReady(it) })
}

// HasFirst reports whether the next plan is one of those that go before the others.
func (a *Agenda) HasFirst() bool {
	return a != nil && slices.ContainsFunc(a.items, func(it *item) bool { return it.isFirst && it.state == waiting })
}

// largePool is the size from which a pool goes before the likeliest single plan. It applies in the lives other than the
// install, whose faults are all about as likely to matter.
const largePool = 3

// choose returns the items of the next trial: one that is urgent, or in a life a large pool, or else the first that is ready.
func (a *Agenda) choose() []*item {
	urgent := slices.IndexFunc(a.items, func(it *item) bool { return (it.isFirst || it.isSuspect) && a.isReady(it) })
	if urgent >= 0 {
		return a.fill(a.items[urgent])
	}
	var first []*item
	for _, it := range a.items {
		if !a.isReady(it) {
			continue
		}
		members := a.fill(it)
		if it.Life == "" || len(members) >= largePool {
			return members
		}
		if first == nil {
			first = members
		}
	}
	return first
}

// Next returns the plans of the next trial, which is a pool if there are several. HasNext must be true.
func (a *Agenda) Next() []strategy.Candidate {
	var plans []strategy.Candidate
	for _, it := range a.choose() {
		it.state, it.isSuspect = running, false
		plans = append(plans, it.Candidate)
	}
	return plans
}

// Left counts the plans that are neither covered nor under way. A nil agenda has none.
func (a *Agenda) Left() (count int) {
	for i := 0; a != nil && i < len(a.items); i++ {
		if a.items[i].state == waiting {
			count++
		}
	}
	return count
}

// Covered returns the plans that have had no trial of their own: first those of a pool that failed, although none of its
// parts did, then the others that were screened, and last those that were left out.
func (a *Agenda) Covered() []strategy.Candidate {
	var lists [3][]strategy.Candidate
	for i := 0; a != nil && i < len(a.items); i++ {
		switch it := a.items[i]; {
		case it.state == screened && it.wasInFailure:
			lists[0] = append(lists[0], it.Candidate)
		case it.state == screened:
			lists[1] = append(lists[1], it.Candidate)
		case it.state == same:
			lists[2] = append(lists[2], it.Candidate)
		}
	}
	return slices.Concat(lists[:]...)
}
