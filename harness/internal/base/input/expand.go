package input

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth      = 200
	maxAliasNodes = 200_000
)

// expander copies a YAML tree without its aliases, merge keys and comments.
type expander struct {
	file       string
	aliasNodes int
	problems   []error
}

func (e *expander) expand(node *yaml.Node, depth int, aliased bool) (*yaml.Node, error) {
	at := Position{e.file, node.Line}
	if depth > maxDepth {
		return nil, at.Errorf("nested deeper than the limit of %d levels, or an alias contains itself", maxDepth)
	}
	if aliased {
		e.aliasNodes++
		if e.aliasNodes > maxAliasNodes {
			return nil, at.Errorf("aliases expand to more than the limit of %d values", maxAliasNodes)
		}
	}
	if node.Kind == yaml.AliasNode {
		return e.expand(node.Alias, depth+1, true)
	}
	out := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	if node.Kind != yaml.ScalarNode {
		out.Style = 0
	}
	for _, child := range node.Content {
		expanded, err := e.expand(child, depth+1, aliased)
		if err != nil {
			return nil, err
		}
		out.Content = append(out.Content, expanded)
	}
	if out.Kind == yaml.MappingNode {
		out.Content = e.merge(out.Content, aliased)
	}
	return out, nil
}

// merge resolves a mapping's << keys and reports keys that stand twice.
func (e *expander) merge(pairs []*yaml.Node, aliased bool) []*yaml.Node {
	var own, inherited []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0]
		value := pair[1]
		first, twice := lines[key.Value]
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.MappingNode:
			inherited = append(inherited, value.Content...)
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode && !slices.ContainsFunc(value.Content, notMapping):
			for _, item := range value.Content {
				inherited = append(inherited, item.Content...)
			}
		case !twice:
			lines[key.Value] = key.Line
			own = append(own, key, value)
		case !aliased:
			e.problems = append(e.problems, Position{e.file, key.Line}.Errorf("the key %q is already set on line %d; keep one", key.Value, first))
		}
	}
	for pair := range slices.Chunk(inherited, 2) {
		_, set := lines[pair[0].Value]
		if !set {
			lines[pair[0].Value] = pair[0].Line
			own = append(own, pair...)
		}
	}
	return own
}

func notMapping(node *yaml.Node) bool { return node.Kind != yaml.MappingNode }
