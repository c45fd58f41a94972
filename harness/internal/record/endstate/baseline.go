// Package endstate compares how a trial leaves the objects that its programs wrote with how clean runs leave them.
package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Baseline is what all the clean runs agree on. It never changes.
type Baseline struct {
	states      []State
	collections map[object.ID]*agreement
	// written holds what programs wrote in any of them, and churn the most creates and deletes.
	written map[object.ID]bool
	churn   map[string]int
	// points holds the baseline at each point of rest, by its step.
	points map[string]*Baseline
}

// agreement is what the clean runs have in common at one field.
type agreement struct {
	// sample is the field as the first run has it.
	sample *field
	// comesAndGoes says that the runs have different numbers of it, and varies that its values differ.
	comesAndGoes, varies bool
	// Children holds those that every run has. The rest have keys that differ between the runs, so they are taken
	// together as others, and compared by their number and their values.
	Children map[string]*agreement
	others   *agreement
}

// NewBaseline learns from the ends of clean runs, of which there must be one at least.
func NewBaseline(states ...State) *Baseline {
	b := &Baseline{states: states, collections: map[object.ID]*agreement{}, written: map[object.ID]bool{}, churn: map[string]int{}}
	for _, state := range states {
		maps.Copy(b.written, state.Written)
		for what, count := range state.Churn {
			b.churn[what] = max(b.churn[what], count)
		}
		for in := range state.Collections {
			if b.collections[in] == nil {
				b.collections[in] = agreeOn(states, in)
			}
		}
	}
	b.points = map[string]*Baseline{}
	for step := range states[0].Points {
		var there []State
		for _, state := range states {
			there = append(there, state.Points[step])
		}
		b.points[step] = NewBaseline(there...)
	}
	return b
}

// At returns the baseline at a step that waits for rest. For a step that the clean runs lacked, it is that of their end.
func (b *Baseline) At(step string) *Baseline { return cmp.Or(b.points[step], b) }

// States returns the ends that it was learned from. A nil baseline has none.
func (b *Baseline) States() []State {
	if b == nil {
		return nil
	}
	return b.states
}

// With returns the baseline of one more clean run.
func (b *Baseline) With(state State) *Baseline {
	return NewBaseline(append(slices.Clip(b.states), state)...)
}

func agreeOn(states []State, collection object.ID) *agreement {
	var fields []*field
	for _, state := range states {
		fields = append(fields, cmp.Or(state.Collections[collection], &field{Count: 1}))
	}
	return agree(fields)
}

// agree takes the field as each run has it, which may be nil.
func agree(fields []*field) *agreement {
	first := fields[0]
	a := &agreement{sample: first, Children: map[string]*agreement{}}
	a.comesAndGoes = slices.ContainsFunc(fields, func(f *field) bool { return f == nil || f.Unread || f.Count != first.Count })
	if a.comesAndGoes {
		return a
	}
	a.varies = slices.ContainsFunc(fields, func(f *field) bool { return !slices.Equal(f.Values, first.Values) })
	for key := range first.Children {
		var children []*field
		for _, f := range fields {
			children = append(children, f.Children[key])
		}
		if !slices.Contains(children, nil) {
			a.Children[key] = agree(children)
		}
	}
	var others []*field
	for _, f := range fields {
		others = append(others, a.othersOf(f))
	}
	if cmp.Or(others...) != nil {
		a.others = agree(others)
	}
	return a
}

// othersOf returns the field's children that not every clean run has, as one. It is nil if there are none.
func (a *agreement) othersOf(f *field) *field {
	var others *field
	for key, child := range f.Children {
		if a.Children[key] == nil {
			others = merged(others, child)
		}
	}
	return others
}

// isUnnamed reports whether the object is compared together with those whose names differ between the clean runs.
func (b *Baseline) isUnnamed(id object.ID) bool {
	in := b.collections[collectionOf(id)]
	return in != nil && in.others != nil && in.Children[id.Name] == nil
}

// ChecksOut reports whether each clean run matches the baseline that the others give. If one does not, further runs
// are likely to vary in yet other ways.
func (b *Baseline) ChecksOut() bool {
	for i, state := range b.states {
		others := NewBaseline(slices.Delete(slices.Clone(b.states), i, i+1)...)
		if len(others.Differences(state, nil)) > 0 {
			return false
		}
		for step, point := range state.Points {
			if len(others.At(step).Differences(point, nil)) > 0 {
				return false
			}
		}
	}
	return true
}

// LeftOut names what programs wrote and is not compared, since it differs between the clean runs.
func (b *Baseline) LeftOut() []string {
	var all []string
	for id := range b.written {
		in := b.collections[collectionOf(id)]
		if in == nil {
			continue
		}
		a := in.Children[id.Name]
		if a == nil {
			a, id.Name = in.others, "*"
		}
		a.eachLeftOut(nil, func(keys []string) { all = append(all, strings.TrimSuffix(id.String()+": "+pathOf(keys), ": ")) })
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (a *agreement) eachLeftOut(keys []string, visit func(keys []string)) {
	switch {
	case a == nil:
	case a.comesAndGoes, a.varies:
		visit(keys)
	default:
		for key, child := range a.Children {
			child.eachLeftOut(append(slices.Clip(keys), key), visit)
		}
		a.others.eachLeftOut(append(slices.Clip(keys), anyKey), visit)
	}
}

// anyKey stands for the keys that differ between the clean runs.
const anyKey = ".*"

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
