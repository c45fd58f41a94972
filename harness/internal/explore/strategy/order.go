package strategy

import (
	"math"
	"slices"
	"strings"
)

// tag is something that plans have in common. A field that is left out stands for any.
type tag struct{ kind, fault, dependency, resource string }

// tags has those of one plan.
type tags struct{ kind, faulted, alike tag }

func tagsOf(c Candidate) tags {
	dependency := c.Dependency()
	resource, _, _ := strings.Cut(dependency, "/")
	// A kind's plans with other lengths go by other names in the coverage.
	fault, _, _ := strings.Cut(c.Kind, ",")
	if c.Idle {
		dependency = resource // a program waits in one way for all the CRDs that give it no work
	}
	return tags{kind: tag{kind: c.Kind}, faulted: tag{kind: c.Kind, dependency: dependency}, alike: tag{fault: fault, resource: resource}}
}

// Order returns the plans in the order in which to try them: one of each kind before a second of any, and each fault in
// each dependency before a second length of any. Within that the sample comes first, and the kinds take turns.
func Order(candidates []Candidate) []Candidate {
	type tagged struct {
		Candidate
		tags
	}
	var left []tagged
	for _, c := range candidates {
		left = append(left, tagged{c, tagsOf(c)})
	}
	taken := map[tag]int{}
	var all []Candidate
	for len(left) > 0 {
		best, bestRank := 0, rankOf(left[0].Candidate, left[0].tags, taken)
		for i, c := range left {
			rank := rankOf(c.Candidate, c.tags, taken)
			if slices.Compare(rank[:], bestRank[:]) < 0 {
				best, bestRank = i, rank
			}
		}
		c := left[best]
		taken[c.kind]++
		taken[c.faulted]++
		taken[c.alike]++
		all = append(all, c.Candidate)
		left = slices.Delete(left, best, best+1)
	}
	return all
}

// rankOf is lower for a plan that should come sooner. Among equals, the first in the list does.
func rankOf(c Candidate, t tags, taken map[tag]int) [3]int {
	round := 1 + taken[t.faulted]
	if c.Wave == waveLasting {
		round++ // the same fault for a moment comes first
	}
	switch {
	case c.Wave >= waveMinutes:
		round = math.MaxInt // one of these takes as long as several of the others
	case taken[t.kind] == 0:
		round = 0
	}
	elsewhere := 1
	if c.InSample {
		elsewhere = 0
	}
	return [3]int{round, elsewhere, (taken[t.kind] + taken[t.alike]) * c.Cost()}
}

// Cost is roughly how many brief plans take as long as this one.
func (c Candidate) Cost() int {
	switch {
	case c.Wave >= waveMinutes:
		return 4
	case c.Wave >= waveLong:
		return 2
	}
	return 1
}
