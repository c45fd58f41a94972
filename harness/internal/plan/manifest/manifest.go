// Package manifest reads the objects of a plan's setup and apply steps.
package manifest

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Item is an object and where it was written.
type Item struct {
	*object.Object
	At input.Position
	// Inline objects are part of the scenario, so ${work} and ports are replaced in them.
	Inline bool
}

// Set holds the objects of a plan: under Setup, and under the path of each apply step.
type Set map[string][]Item

// Setup is the key of the setup's objects.
const Setup = "setup"

// All yields every object, in a fixed order.
func (s Set) All() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, key := range slices.Sorted(maps.Keys(s)) {
			for _, item := range s[key] {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// Load reads all that the plan refers to.
func Load(p *plan.Plan) (Set, error) {
	set := Set{}
	var problems []error
	p.EachManifest(func(path string, m *scenario.Manifest) {
		key, at := path, path+".apply"
		if strings.HasPrefix(path, Setup) {
			key, at = Setup, path
		}
		items, err := read(p, at, *m)
		set[key], problems = append(set[key], items...), append(problems, err)
	})
	return set, errors.Join(problems...)
}

func read(p *plan.Plan, path string, m scenario.Manifest) ([]Item, error) {
	if secret, isReference, err := p.Referenced(m.Path); err != nil {
		return nil, p.Errorf(path, "%v", err)
	} else if isReference {
		m.Object = secret
	}
	if m.Object != nil {
		return flatten(Item{Object: &object.Object{Object: m.Object}, At: p.At(path), Inline: true})
	}
	file := p.Path(m.Path)
	info, err := os.Stat(file)
	if err != nil {
		return nil, p.Errorf(path, "cannot read %s: %s (paths are relative to the scenario file)", file, input.Reason(err))
	}
	var items []Item
	switch {
	case info.IsDir() && isKustomization(file):
		items, err = kustomize(file, p.At(path))
	case info.IsDir():
		items, err = readFolder(file)
	case slices.Contains(konfig.RecognizedKustomizationFileNames(), info.Name()):
		items, err = kustomize(filepath.Dir(file), p.At(path))
	default:
		items, err = readFile(file)
	}
	if err == nil && len(items) == 0 {
		err = p.Errorf(path, "there are no objects in %s", file)
	}
	return items, err
}

func isKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

func kustomize(folder string, at input.Position) ([]Item, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	if err != nil {
		return nil, at.Errorf("the kustomization %s does not build: %v", folder, err)
	}
	var items []Item
	for _, resource := range resources.Resources() {
		built, err := fromNode(resource.YNode(), at)
		if err != nil {
			return nil, err
		}
		items = append(items, built...)
	}
	return items, nil
}

// readFolder takes the folder's manifests by name and those of its subfolders, so that none is left out unnoticed.
func readFolder(folder string) ([]Item, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, input.Position{File: folder}.Errorf("%s", input.Reason(err))
	}
	var items []Item
	var problems []error
	for _, entry := range entries {
		var found []Item
		var err error
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && isKustomization(path):
			found, err = kustomize(path, input.Position{File: path})
		case entry.IsDir():
			found, err = readFolder(path)
		case input.IsDocumentName(path):
			found, err = readFile(path)
		}
		items, problems = append(items, found...), append(problems, err)
	}
	return items, errors.Join(problems...)
}

func readFile(path string) ([]Item, error) {
	documents, err := input.ReadFile(path)
	var items []Item
	problems := []error{err}
	for _, document := range documents {
		found, err := fromNode(document, input.Position{File: path, Line: document.Line})
		items, problems = append(items, found...), append(problems, err)
	}
	return items, errors.Join(problems...)
}

func fromNode(node *yaml.Node, at input.Position) ([]Item, error) {
	if node.Kind != yaml.MappingNode {
		return nil, at.Errorf("this is not a Kubernetes object; want a mapping with apiVersion, kind and metadata")
	}
	fields, err := input.Object(node)
	if err != nil {
		return nil, at.Errorf("%v", err)
	}
	return flatten(Item{Object: &object.Object{Object: fields}, At: at})
}

// flatten unpacks lists, and checks what every object needs.
func flatten(item Item) ([]Item, error) {
	if strings.HasSuffix(item.GetKind(), "List") && item.IsList() {
		var items []Item
		for _, member := range object.Items(item.Object, "items") {
			found, err := flatten(Item{Object: member, At: item.At, Inline: item.Inline})
			if err != nil {
				return nil, err
			}
			items = append(items, found...)
		}
		return items, nil
	}
	for _, path := range []string{"apiVersion", "kind", "metadata.name"} {
		if object.Text(item.Object, strings.Split(path, ".")...) == "" {
			return nil, item.At.Errorf("the object needs %s, as a string", path)
		}
	}
	return []Item{item}, nil
}

// Portable returns a copy without the fields that belong to the cluster that an object may have been saved from.
func Portable(o *object.Object) *object.Object {
	o = o.DeepCopy()
	o.SetManagedFields(nil)
	o.SetResourceVersion("")
	o.SetUID("")
	// A spec that has only comments, as in a new kubebuilder sample, is meant to be empty and not null.
	if spec, written := o.Object["spec"]; written && spec == nil {
		o.Object["spec"] = map[string]any{}
	}
	return o
}

// Index returns the index of the named object among the items, or -1.
func Index(items []Item, catalog *object.Catalog, name string) int {
	wanted, err := object.ParseName(name)
	return slices.IndexFunc(items, func(item Item) bool { return err == nil && Identify(catalog, item) == wanted })
}

// Identify returns the ID that the item will have in the cluster.
func Identify(catalog *object.Catalog, item Item) object.ID {
	id, _ := catalog.Identify(item.Object)
	if catalog.Get(id.Resource).Namespaced {
		id.Namespace = cmp.Or(id.Namespace, "default")
	}
	return id
}

// Catalog returns a catalog of the resources, and of those that the set's CRDs define.
func Catalog(resources []object.Resource, manifests Set) *object.Catalog {
	catalog := object.NewCatalog(resources)
	for item := range manifests.All() {
		if item.GetKind() == object.CRDs.Kind {
			catalog.Add(object.DefinedBy(item.Object))
		}
	}
	return catalog
}
