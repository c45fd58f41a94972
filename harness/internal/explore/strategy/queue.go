package strategy

import (
	"math"
	"slices"
	"strings"
)

// Queue decides which plan comes next, from what has been tried and what came of that. It tries one plan of each kind
// before a second of any, and each fault in each dependency before a second length of any. Beyond that it shares the
// turns among the kinds, and favours those that have made the programs do something new. It is not safe for concurrent use.
type Queue struct {
	left []Candidate
	// begun counts the plans that have been taken, and novel those that showed something new, by each of their tags.
	begun, novel map[tag]int
	// pairable holds the brief faults that the programs survived by doing something new. The early pairs are made of those.
	pairable []Candidate
	// isNew says whether a pair is still to be tried.
	isNew func(Candidate) bool
}

// tag is something that plans have in common. A field that is left out stands for any.
type tag struct{ kind, fault, dependency, resource string }

// tags has those of one plan.
type tags struct{ kind, faulted, dependency, alike tag }

func tagsOf(c Candidate) tags {
	dependency := c.Dependency()
	resource, _, _ := strings.Cut(dependency, "/")
	// A kind's plans with other lengths go by other names in the coverage.
	fault, _, _ := strings.Cut(c.Kind, ",")
	if c.Idle {
		dependency = resource // a program waits in one way for all the CRDs that give it no work
	}
	return tags{
		kind: tag{kind: c.Kind}, faulted: tag{kind: c.Kind, dependency: dependency},
		dependency: tag{dependency: dependency}, alike: tag{fault: fault, resource: resource},
	}
}

func (t tags) all() []tag { return []tag{t.kind, t.faulted, t.dependency, t.alike} }

// NewQueue returns a queue of plans with one fault. It adds pairs on the way, if isNew allows them.
func NewQueue(candidates []Candidate, isNew func(Candidate) bool) *Queue {
	return &Queue{left: slices.Clone(candidates), begun: map[tag]int{}, novel: map[tag]int{}, isNew: isNew}
}

// Len returns how many plans are left.
func (q *Queue) Len() int { return len(q.left) }

// pairEvery is the number of plans with one fault that are tried for each early pair.
const pairEvery = 12

// Next takes a plan out of the queue, unless that is empty.
func (q *Queue) Next() (Candidate, bool) {
	if len(q.left) == 0 {
		return Candidate{}, false
	}
	if q.begun[tag{}] >= pairEvery*(q.begun[tag{kind: pair}]+1) {
		c, isThere := q.earlyPair()
		if isThere {
			q.begun[tag{kind: pair}]++
			return c, true
		}
	}
	best := 0
	bestRank := q.rankOf(q.left[0])
	for i, c := range q.left {
		rank := q.rankOf(c)
		if slices.Compare(rank, bestRank) < 0 {
			best = i
			bestRank = rank
		}
	}
	c := q.left[best]
	q.left = slices.Delete(q.left, best, best+1)
	q.begun[tag{}]++
	for _, t := range tagsOf(c).all() {
		q.begun[t]++
	}
	return c, true
}

// rankOf is lower for a plan that should come sooner. Among equals, the first in the list does.
func (q *Queue) rankOf(c Candidate) []float64 {
	t := tagsOf(c)
	round := 1 + q.begun[t.faulted]
	if c.Wave == waveLasting {
		round++ // the same fault for a moment comes first
	}
	switch {
	case c.Wave == waveUnlikely:
		round = math.MaxInt / 2
	case c.Wave >= waveMinutes:
		round = math.MaxInt // one of these takes as long as dozens of the others
	case q.begun[t.kind] == 0:
		round = 0
	}
	turns := float64(q.begun[t.kind]+q.begun[t.alike]) / float64(1+q.novel[t.kind]+q.novel[t.dependency])
	if c.Wave >= waveLong {
		turns *= slowness
	}
	return []float64{float64(round), turns}
}

// slowness is roughly how many brief plans take as long as one with a restart, a lease or a long wait in it.
const slowness = 4

// Ended takes what came of a plan: whether the programs did something new, and whether they passed.
func (q *Queue) Ended(c Candidate, isNovel, survived bool) {
	if !isNovel || len(c.Parts) > 0 {
		return
	}
	for _, t := range tagsOf(c).all() {
		q.novel[t]++
	}
	if survived && c.combines() {
		q.pairable = append(q.pairable, c)
	}
}

// earlyPair returns the newest of those faults with an earlier one, spelled as Combined has that pair.
func (q *Queue) earlyPair() (Candidate, bool) {
	for i, second := range slices.Backward(q.pairable) {
		for _, first := range slices.Backward(q.pairable[:i]) {
			c := pairOf(first, second)
			if first.String() > second.String() {
				c = pairOf(second, first)
			}
			c.Ambiguous = first.Ambiguous || second.Ambiguous
			if first.goesWith(second) && q.isNew(c) {
				return c, true
			}
		}
	}
	return Candidate{}, false
}
