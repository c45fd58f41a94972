package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Difference is one way in which a state differs from the clean runs'.
type Difference struct {
	trace.Place
	Text string
	// isExtra says that there is an object more than in the clean runs.
	isExtra bool
}

// Differences says how the objects that programs wrote, here or in a clean run, differ from the clean runs'. It leaves
// out the places to skip, if that is not nil. The grave ones come first.
func (b *Baseline) Differences(state State, skip func(trace.Place) bool) []Difference {
	c := &comparison{Baseline: b, state: state, watched: maps.Clone(b.written)}
	maps.Copy(c.watched, state.Written)
	unnamed := map[object.ID]bool{}
	for id := range c.watched {
		if b.isUnnamed(id) {
			unnamed[collectionOf(id)] = true
		} else {
			c.compareObject(id, b.agreementOn(id), state.Collections[collectionOf(id)].at(id.Name))
		}
	}
	for in := range unnamed {
		want := b.collections[in]
		c.compareObject(object.ID{Resource: in.Resource, Namespace: in.Namespace, Name: "*"}, want.others, want.othersOf(cmp.Or(state.Collections[in], &field{})))
	}
	return graveFirst(slices.DeleteFunc(c.found, func(d Difference) bool { return skip != nil && skip(d.Place) }))
}

// MinorIfUnchanged is for programs that never saw a state which the clean runs passed through. It makes minor each
// difference in something that is still as it was before that state, given what differs from then.
func MinorIfUnchanged(differences, fromBefore []Difference) []Difference {
	for i, d := range differences {
		differences[i].Minor = d.Minor || !slices.ContainsFunc(fromBefore, func(other Difference) bool {
			return other.Object == d.Object && (other.Field == d.Field || other.Field == "" || d.Field == "")
		})
	}
	return graveFirst(differences)
}

// MinorUnlessExtra is for programs whose work was deleted before they had finished it. What they never came to make or to
// change is then rightly not as the clean runs leave it, so only an object that is left over is grave.
func MinorUnlessExtra(differences []Difference) []Difference {
	for i, d := range differences {
		differences[i].Minor = d.Minor || !d.isExtra
	}
	return graveFirst(differences)
}

func graveFirst(found []Difference) []Difference {
	slices.SortFunc(found, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(strconv.FormatBool(a.Minor), strconv.FormatBool(b.Minor)), cmp.Compare(a.Text, b.Text))
	})
	return found
}

func (b *Baseline) agreementOn(id object.ID) *agreement {
	return cmp.Or(b.collections[collectionOf(id)], &agreement{}).Children[id.Name]
}

type comparison struct {
	*Baseline
	state   State
	watched map[object.ID]bool
	found   []Difference
}

func (c *comparison) compareObject(id object.ID, want *agreement, got *field) {
	isExtra := got != nil && (want == nil || !want.comesAndGoes && got.Count > want.sample.Count)
	report := func(id object.ID, format string, args ...any) {
		c.found = append(c.found, Difference{trace.Place{Object: id}, fmt.Sprintf(format, args...), isExtra})
	}
	switch {
	case want == nil && got == nil, want != nil && want.comesAndGoes:
	case want == nil:
		report(id, "%s exists, but does not after a clean run", id)
	case id.Name == "*" && cmp.Or(got, &field{}).Count != want.sample.Count:
		report(collectionOf(id), "programs leave %d of %s, but %d after a clean run", cmp.Or(got, &field{}).Count, collectionOf(id), want.sample.Count)
	case got == nil:
		report(id, "%s does not exist, but does after a clean run", id)
	case got.Count != want.sample.Count:
		report(id, "programs leave %d of %s, but %d after a clean run", got.Count, id, want.sample.Count)
	default:
		(&fieldComparison{comparison: c, id: id, got: got, want: want}).compare(nil, want, got)
	}
}

// fieldComparison is that of one object's fields.
type fieldComparison struct {
	*comparison
	id   object.ID
	got  *field
	want *agreement
}

// compare takes either as nil if the field is not there.
func (c *fieldComparison) compare(keys []string, want *agreement, got *field) {
	switch {
	case want == nil && (got == nil || isRemnant(keys, got)), want != nil && want.comesAndGoes:
		return
	case want != nil && got != nil && want.sample.Count != got.Count:
		c.report(keys, false, fmt.Sprintf("is there %d times, but %d after a clean run", got.Count, want.sample.Count))
		return
	}
	before := len(c.found)
	c.compareValues(keys, want, got)
	c.compareChildren(keys, cmp.Or(want, &agreement{}), cmp.Or(got, &field{}))
	if len(c.found) > before && want != nil && got != nil && got.Children["[0]"] != nil && got.contents() == want.sample.contents() {
		c.found = c.found[:before] // the list's items have only changed places
	}
}

func (c *fieldComparison) compareValues(keys []string, want *agreement, got *field) {
	wanted := cmp.Or(want, &agreement{}).sample.text()
	isMissing := wanted == "" || got.text() == ""
	switch {
	case got.text() == wanted, !isMissing && (want.varies || c.isExchanged(keys)):
	case c.id.Resource == object.Secrets.Key() && strings.HasPrefix(pathOf(keys), "data."):
		c.report(keys, isMissing, "is not what it is after a clean run")
	default:
		c.report(keys, isMissing, fmt.Sprintf("is %s, but %s after a clean run", show(got.text()), show(wanted)))
	}
}

func (c *fieldComparison) compareChildren(keys []string, want *agreement, got *field) {
	keys = slices.Clip(keys)
	for key, child := range want.Children {
		c.compare(append(keys, key), child, got.Children[key])
	}
	if want.others != nil {
		c.compare(append(keys, anyKey), want.others, want.othersOf(got))
		return
	}
	for key, child := range got.Children {
		if want.Children[key] == nil {
			c.compare(append(keys, key), nil, child)
		}
	}
}

// isExchanged reports whether the objects of the resource have, between them, the same values there as in a clean run.
func (c *fieldComparison) isExchanged(keys []string) bool {
	var got, want []string
	for id := range c.watched {
		if id.Resource == c.id.Resource && c.agreementOn(id) != nil {
			got = append(got, c.state.Collections[collectionOf(id)].at(id.Name).at(keys...).text())
			want = append(want, c.agreementOn(id).sample.at(keys...).text())
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	return !slices.Contains(keys, anyKey) && len(got) > 1 && slices.Equal(got, want)
}

func (c *fieldComparison) report(keys []string, isMissing bool, how string) {
	lacksStatus := c.got.at(".status") == nil && c.want.Children[".status"] != nil
	place := trace.Place{Object: c.id, Field: pathOf(keys), Minor: !object.IsRelease(c.id) && !isGrave(keys, isMissing, lacksStatus)}
	if isMissing && !lacksStatus && deniesTrouble(keys[:len(keys)-1], c.want.sample.at(keys[:len(keys)-1]...)) {
		place.Minor = true
	}
	c.found = append(c.found, Difference{Place: place, Text: fmt.Sprintf("%s: %s %s", c.id, place.Field, how)})
}

const maxShown = 80

func show(value string) string {
	runes := []rune(cmp.Or(value, "not set"))
	if len(runes) > maxShown {
		return string(runes[:maxShown]) + "..."
	}
	return string(runes)
}
