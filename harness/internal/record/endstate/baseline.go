// Package endstate compares how a trial leaves the objects that its programs wrote with how clean runs leave them.
package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

const maxDifferences = 5

// State is the objects that programs wrote, as they are at one moment.
type State struct {
	// Objects holds each one's fields by path, or nil if it was deleted. A name that the server made up ends in "*" and a number.
	Objects map[object.ID]Fields
	// Untouched holds, after a clean run, the objects that programs did not write.
	Untouched map[object.ID]Fields
	// Churn counts the creates and deletes, such as "create pods".
	Churn map[string]int
}

// Baseline is what all the clean runs agree on.
type Baseline struct {
	objects map[object.ID]Fields
	// varies holds the fields that differed between them, and unnamed the collections whose objects' names did.
	varies  map[object.ID]map[string]bool
	unnamed map[object.ID]int
	churn   map[string]int
	// untouched is for objects that programs write only under a fault.
	untouched *Baseline
}

const anyCount = -1

func collection(id object.ID) object.ID {
	return object.ID{Resource: id.Resource, Namespace: id.Namespace}
}

// NewBaseline learns from the ends of clean runs.
func NewBaseline(states []State) *Baseline {
	var others []State
	for _, state := range states {
		others = append(others, State{Objects: state.Untouched})
	}
	b := agree(states)
	b.untouched = agree(others)
	return b
}

func agree(states []State) *Baseline {
	b := &Baseline{objects: map[object.ID]Fields{}, varies: map[object.ID]map[string]bool{}, unnamed: map[object.ID]int{}, churn: map[string]int{}}
	for _, state := range states {
		for what, count := range state.Churn {
			b.churn[what] = max(b.churn[what], count)
		}
		for id, fields := range state.Objects {
			if slices.ContainsFunc(states, func(other State) bool { return (other.Objects[id] == nil) != (fields == nil) }) {
				b.unnamed[collection(id)] = anyCount
				continue
			}
			if b.varies[id] == nil {
				b.objects[id] = fields
				b.varies[id] = map[string]bool{}
			}
			for _, path := range differing(b.objects[id], fields) {
				b.varies[id][path] = true
			}
		}
	}
	for in := range b.unnamed {
		count := b.countUnnamed(states[0], in)
		if !slices.ContainsFunc(states, func(other State) bool { return b.countUnnamed(other, in) != count }) {
			b.unnamed[in] = count
		}
	}
	return b
}

func (b *Baseline) countUnnamed(state State, in object.ID) (count int) {
	for id, fields := range state.Objects {
		_, named := b.objects[id]
		if !named && fields != nil && collection(id) == in {
			count++
		}
	}
	return count
}

// Objects returns those that every clean run wrote.
func (b *Baseline) Objects() []object.ID { return slices.Collect(maps.Keys(b.objects)) }

// Difference is one way in which a state differs from the clean runs'.
type Difference struct {
	trace.Place
	Text string
}

// Differences says how the state differs from the clean runs', leaving out the objects to skip. It returns the first few.
func (b *Baseline) Differences(state State, skip func(object.ID) bool) []Difference {
	var found []Difference
	all := maps.Clone(state.Objects)
	maps.Copy(all, b.objects)
	for id := range all {
		if !skip(id) {
			found = append(found, b.differencesOf(id, state.Objects[id])...)
		}
	}
	for in, want := range b.unnamed {
		got := b.countUnnamed(state, in)
		if want != anyCount && got != want {
			found = append(found, Difference{trace.Place{Object: in}, fmt.Sprintf("programs leave %d of %s, but %d after a clean run", got, in, want)})
		}
	}
	slices.SortFunc(found, func(a, b Difference) int { return cmp.Compare(a.Text, b.Text) })
	if len(found) > maxDifferences {
		found[maxDifferences-1].Text += fmt.Sprintf("; and %d more differences", len(found)-maxDifferences)
	}
	return found[:min(len(found), maxDifferences)]
}

func (b *Baseline) differencesOf(id object.ID, got Fields) []Difference {
	source := b
	_, written := b.objects[id]
	if !written && b.untouched.objects[id] != nil {
		source = b.untouched
	}
	want, named := source.objects[id]
	_, unnamed := b.unnamed[collection(id)]
	switch {
	case !named && unnamed, got == nil && want == nil:
		return nil
	case got == nil:
		return []Difference{{trace.Place{Object: id}, fmt.Sprintf("%s does not exist, but does after a clean run", id)}}
	case want == nil:
		return []Difference{{trace.Place{Object: id}, fmt.Sprintf("%s exists, but does not after a clean run", id)}}
	}
	var found []Difference
	for _, path := range differing(want, got) {
		if !source.varies[id][path] && !got.isHarmlessRemnant(path, want) {
			found = append(found, Difference{trace.Place{Object: id, Field: path}, fmt.Sprintf("%s: %s", id, describe(id, path, got[path], want[path]))})
		}
	}
	return found
}

// Extras says which creates and deletes there were more of than in any clean run.
func (b *Baseline) Extras(state State) []string {
	var extras []string
	for _, what := range slices.Sorted(maps.Keys(state.Churn)) {
		if state.Churn[what] > b.churn[what] {
			extras = append(extras, fmt.Sprintf("programs %s %d times, and at most %d in a clean run", what, state.Churn[what], b.churn[what]))
		}
	}
	return extras
}
