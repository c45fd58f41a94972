// Package object names Kubernetes objects and resources, and keeps the trial's mirror of the cluster.
package object

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

// ID names an object. Once resolved, Resource is the plural followed by the group, if any: "deployments.apps".
// Without a Name it stands for a collection, and without a Namespace too for all namespaces.
type ID struct {
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String leaves the group out, as a person would.
func (id ID) String() string {
	id.Resource, _, _ = strings.Cut(id.Resource, ".")
	return id.Spelled()
}

// Spelled returns the name in full, as a plan has it.
func (id ID) Spelled() string {
	parts := slices.DeleteFunc([]string{id.Resource, id.Namespace, id.Name}, func(part string) bool { return part == "" })
	return strings.Join(parts, "/")
}

// Compare orders IDs by their names in full.
func (id ID) Compare(other ID) int { return strings.Compare(id.Spelled(), other.Spelled()) }

// Covers reports whether other is this object, or is in this collection. The namespace and the name may hold *.
func (id ID) Covers(other ID) bool {
	return id.Resource == other.Resource && Matches(id.Namespace, other.Namespace) && Matches(id.Name, other.Name)
}

// IsOne reports whether it names exactly one object.
func (id ID) IsOne() bool { return id.Name != "" && !id.IsPattern() }

// IsPattern reports whether it has * for a part of a name that differs between runs.
func (id ID) IsPattern() bool {
	return strings.Contains(id.Namespace, "*") || strings.Contains(id.Name, "*")
}

// Matches reports whether a name is the wanted one, in which * stands for any text. An empty one matches every name.
func Matches(wanted, name string) bool {
	if !strings.Contains(wanted, "*") {
		return wanted == "" || wanted == name
	}
	matches, _ := path.Match(wanted, name) // a malformed pattern matches nothing
	return matches
}

func split(text string) []string {
	parts := strings.Split(text, "/")
	if slices.Contains(parts, "") || strings.ContainsFunc(text, unicode.IsSpace) {
		return nil
	}
	return parts
}

// ParseName reads resource/namespace/name or resource/name.
func ParseName(text string) (ID, error) {
	parts := split(text)
	switch len(parts) {
	case 2:
		return ID{Resource: parts[0], Name: parts[1]}, nil
	case 3:
		return ID{Resource: parts[0], Namespace: parts[1], Name: parts[2]}, nil
	}
	return ID{}, fmt.Errorf("want resource/namespace/name, or resource/name for a cluster-scoped object; found %q", text)
}

// ParseCollection reads resource or resource/namespace.
func ParseCollection(text string) (ID, error) {
	parts := split(text)
	switch len(parts) {
	case 1:
		return ID{Resource: parts[0]}, nil
	case 2:
		return ID{Resource: parts[0], Namespace: parts[1]}, nil
	}
	return ID{}, fmt.Errorf("want resource or resource/namespace; found %q", text)
}

// ParseAny reads a collection, or resource/namespace/name. What resource/x means depends on the resource's scope.
func ParseAny(text string) (ID, error) {
	parts := split(text)
	if len(parts) == 0 || len(parts) > 3 {
		return ID{}, fmt.Errorf("want resource, resource/namespace or resource/namespace/name; found %q", text)
	}
	parts = append(parts, "", "")
	return ID{Resource: parts[0], Namespace: parts[1], Name: parts[2]}, nil
}

// ParseNamespaced reads namespace/name for a known core resource, which may also be written in front.
func ParseNamespaced(resource, text string) (ID, error) {
	parts := split(text)
	if len(parts) == 3 && slices.ContainsFunc(core, func(r Resource) bool { return r.Plural == resource && r.Spelled(parts[0]) }) {
		parts = parts[1:]
	}
	if len(parts) != 2 {
		return ID{}, fmt.Errorf("want namespace/name; found %q", text)
	}
	return ID{Resource: resource, Namespace: parts[0], Name: parts[1]}, nil
}

// In is ParseNamespaced for text that has been validated.
func (r Resource) In(text string) ID {
	id, _ := ParseNamespaced(r.Plural, text)
	return id
}
