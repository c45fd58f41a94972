package mention

import (
	"slices"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// kindWords are the built-in resources' names. Most short names are left out, being ordinary words too.
var kindWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{"cm": true, "svc": true, "ns": true, "sa": true}
	for _, r := range object.Builtin() {
		words[r.Plural] = true
		words[strings.ToLower(r.Kind)] = true
	}
	return words
})

func isKind(text string) bool {
	word, _, _ := strings.Cut(text, ".")
	return kindWords()[word]
}

// find returns the indexes of the tokens that name the subject.
func (s sentence) find(subject Subject) []int {
	var found []int
	var phrases []string
	for _, phrase := range subject.Phrases {
		phrases = append(phrases, strings.Join(Words(phrase), " "))
	}
	for i, t := range s {
		named := slices.ContainsFunc(phrases, func(phrase string) bool { return phrase != "" && s.says(i, phrase) })
		switch {
		case named:
		case subject.Name != "":
			named = t.text == strings.ToLower(subject.Name) && s.isObject(subject, i) || s.saysLongName(subject, i)
		case subject.Resource != nil:
			named = s.isType(*subject.Resource, i) || subject.Group != "" && s.isGroupOf(*subject.Resource, i)
		case subject.Group != "":
			named = s.isAPI(subject.Group, i)
		}
		if named {
			found = append(found, i)
		}
	}
	return found
}

// saysLongName finds names that are several tokens, such as system:reader.
func (s sentence) saysLongName(subject Subject, i int) bool {
	parts := Words(subject.Name)
	return len(parts) > 1 && s.says(i, strings.Join(parts, " "))
}

// isAPI takes the group, a resource or a version in front of it, and its first word as in "Metrics API" or "PodMetrics".
func (s sentence) isAPI(group string, i int) bool {
	text := s[i].text
	next := s.at(i + 1)
	word, _, _ := strings.Cut(group, ".")
	prefix, inside := strings.CutSuffix(text, "."+group)
	_, version, versioned := strings.Cut(prefix, ".")
	isOtherGroup := next.joined() && isVersion(next.text) || versioned && !isVersion(version)
	isKindOfIt := text != word && strings.HasSuffix(text, word) && !strings.ContainsAny(text, "-._")
	return text == group || inside && !isOtherGroup || text == word && next.text == "api" || isKindOfIt
}

func isVersion(text string) bool {
	return len(text) > 1 && text[0] == 'v' && text[1] >= '0' && text[1] <= '9'
}

func spells(r object.Resource, text string) bool {
	word, rest, _ := strings.Cut(text, ".")
	version, group, _ := strings.Cut(rest, ".")
	if isVersion(version) {
		rest = group
	}
	return slices.Contains(r.Words(), word) && (rest == "" || rest == r.Group)
}

func (s sentence) isType(r object.Resource, i int) bool {
	version, kind, _ := strings.Cut(s[i].text, ".") // Go prints a type as v1.Widget
	isName := isKind(s.at(i-1).text) && !spells(object.CRDs, s.at(i-1).text) && strings.HasSuffix(s[i].before, ` "`)
	inOtherGroup := s.says(i+1, "in version") && s.at(i+3).text != r.Group
	return (spells(r, s[i].text) && !isTrouble(s[i].text) || isVersion(version) && spells(r, kind)) && !isName && !inOtherGroup
}

// isGroupOf finds the resource's group where no other resource of that group is meant.
func (s sentence) isGroupOf(r object.Resource, i int) bool {
	inURL := isVersion(s.at(i+1).text) && s.at(i+2).joined()
	otherKind := slices.ContainsFunc(s, func(t token) bool { return t.text == "kind" }) || s.field("resource") != ""
	return s[i].text == r.Group && !inURL && !otherKind
}

// isObject looks around a token with the right name for a kind or a namespace that make it some other object.
func (s sentence) isObject(subject Subject, i int) bool {
	r := *subject.Resource
	if r.Key() == object.Namespaces.Key() {
		return s.isNamespace(i)
	}
	if s[i].joined() && s.at(i+1).joined() && s.at(i-1).text == "namespaces" {
		return false
	}
	kind := i - 1
	previous := s.at(i - 1)
	if s[i].joined() && !isKind(previous.text) && !spells(r, previous.text) {
		isFilePath := strings.HasSuffix(previous.before, "/") && !isKind(s.at(i-2).text)
		if previous.text != subject.Namespace && subject.Namespace != "" && !isFilePath && !isVersion(previous.text) {
			return false
		}
		kind--
	} else if s[i].joined() && subject.Namespace != "" && previous.joined() && s.at(i-3).text == "namespaces" && s.at(i-2).text != subject.Namespace {
		return false
	}
	for j := i + 1; j < i+6 && subject.Namespace != ""; j++ {
		if (s.says(j, "in namespace") || s.says(j, "in the namespace")) && s.at(j).clause == s[i].clause {
			named := s.at(j + 2)
			if named.text != subject.Namespace && s.at(j+3).text != subject.Namespace && named.text != "" {
				return false
			}
		}
	}
	before := s.at(kind)
	if (s.at(kind+1).joined() || s.at(kind+1).adjacent()) && (isKind(before.text) || spells(r, before.text)) {
		return spells(r, before.text)
	}
	if strings.HasSuffix(s[i].before, ` "`) && strings.Count(s.at(i-1).text, ".") >= 2 {
		return false // the server's way to name an object of some custom resource
	}
	if s.at(i-1).text == "name" && isKind(s.field("kind")) {
		namespace := s.field("namespace")
		return spells(r, s.field("kind")) && (namespace == "" || namespace == subject.Namespace)
	}
	after := s.at(i + 1)
	if subject.Name == "default" && !s[i].joined() {
		return spells(r, after.text) // by itself it is an ordinary word
	}
	return !after.adjacent() || !isKind(after.text) || spells(r, after.text)
}

// isNamespace tells a namespace that is spoken of from one that only says where something else is.
func (s sentence) isNamespace(i int) bool {
	previous := s.at(i - 1)
	next := s.at(i + 1)
	labelled := spells(object.Namespaces, previous.text)
	switch {
	case next.joined():
		// Of URLs, a create's is the only one that fails for want of the namespace and names nothing else.
		return labelled && !s.at(i+2).joined()
	case labelled && strings.Contains(s[i].before, "="):
		return slices.ContainsFunc(s, func(t token) bool {
			return strings.HasPrefix(t.text, "namespace") && t.clause != previous.clause
		})
	case labelled:
		place := slices.Contains([]string{"in", "from", "to", "into"}, s.at(i-2).text) || s.says(i-3, "in the")
		return !place || next.text == "which" || next.text == "namespace"
	case next.adjacent() && next.text == "namespace":
		return previous.text != "in" && !s.says(i-2, "in the")
	case s[i].joined() || isKind(previous.text) && s[i].adjacent():
		return false
	}
	return !slices.Contains([]string{"in", "n", "from", "to", "into"}, previous.text) && !isKind(next.text)
}
