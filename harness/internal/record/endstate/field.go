package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// field is a part of an object, or the same part of several objects that cannot be told apart.
type field struct {
	// Count is how many it stands for.
	Count int
	// Values holds theirs in order, if they are neither maps nor lists.
	Values []string
	// Children holds the parts of a map by ".key", and those of a list by "[key]".
	Children map[string]*field
	// Unread says that the object is there, and that nothing more is known of it.
	Unread bool
}

// merged returns the field that stands for both. Either may be nil, and neither is changed.
func merged(a, b *field) *field {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	both := &field{Count: a.Count + b.Count, Values: slices.Sorted(slices.Values(slices.Concat(a.Values, b.Values))), Children: map[string]*field{}}
	maps.Copy(both.Children, a.Children)
	for key, child := range b.Children {
		both.Children[key] = merged(both.Children[key], child)
	}
	return both
}

// at returns the field at the end of the keys, or nil.
func (f *field) at(keys ...string) *field {
	for i := 0; f != nil && i < len(keys); i++ {
		f = f.Children[keys[i]]
	}
	return f
}

// text returns its values, or "" for a field that is nil.
func (f *field) text() string {
	if f == nil {
		return ""
	}
	return strings.Join(f.Values, " and ")
}

// contents is the same for two fields that hold the same, whatever the order of their lists.
func (f *field) contents() string {
	var parts []string
	for key, child := range f.Children {
		if isPosition(key) {
			key = ""
		}
		parts = append(parts, key+child.contents())
	}
	slices.Sort(parts)
	return fmt.Sprint(f.Values, parts)
}

var position = regexp.MustCompile(`^\[\d+\]$`)

func isPosition(key string) bool { return position.MatchString(key) }

// pathOf returns the name by which findings and sameEnd know a field, such as "spec.ports[http].port".
func pathOf(keys []string) string { return strings.TrimPrefix(strings.Join(keys, ""), ".") }
