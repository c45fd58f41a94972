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
	// count is how many it stands for.
	count int
	// values holds theirs in order, if they are neither maps nor lists.
	values []string
	// children holds the parts of a map by ".key", and those of a list by "[key]".
	children map[string]*field
	// unread says that the object is there, and that nothing more is known of it.
	unread bool
}

// merged returns the field that stands for both. Either may be nil, and neither is changed.
func merged(a, b *field) *field {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	both := &field{count: a.count + b.count, values: slices.Sorted(slices.Values(slices.Concat(a.values, b.values))), children: map[string]*field{}}
	maps.Copy(both.children, a.children)
	for key, child := range b.children {
		both.children[key] = merged(both.children[key], child)
	}
	return both
}

// at returns the field at the end of the keys, or nil.
func (f *field) at(keys ...string) *field {
	for i := 0; f != nil && i < len(keys); i++ {
		f = f.children[keys[i]]
	}
	return f
}

// text returns its values, or "" for a field that is nil.
func (f *field) text() string {
	if f == nil {
		return ""
	}
	return strings.Join(f.values, " and ")
}

// contents is the same for two fields that hold the same, whatever the order of their lists.
func (f *field) contents() string {
	var parts []string
	for key, child := range f.children {
		if isPosition(key) {
			key = ""
		}
		parts = append(parts, key+child.contents())
	}
	slices.Sort(parts)
	return fmt.Sprint(f.values, parts)
}

var position = regexp.MustCompile(`^\[\d+\]$`)

func isPosition(key string) bool { return position.MatchString(key) }

// pathOf returns the name by which findings and sameEnd know a field, such as "spec.ports[http].port".
func pathOf(keys []string) string { return strings.TrimPrefix(strings.Join(keys, ""), ".") }
