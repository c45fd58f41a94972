package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

func read(p *plan.Plan, path string, m scenario.Manifest) ([]Item, error) {
	if plan.IsReference(m.Path) {
		var err error
		m.Object, err = p.Referenced(m.Path)
		if err != nil {
			return nil, p.Errorf(path, "%v", err)
		}
	}
	if m.Object != nil {
		return flatten(Item{Object: &object.Object{Object: m.Object}, At: p.At(path), Inline: true}, nil)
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
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && isKustomization(path):
			found, err = kustomize(path, input.Position{File: path})
		case entry.IsDir():
			found, err = readFolder(path)
		case input.IsDocumentName(path):
			found, err = readFile(path)
		}
		items = append(items, found...)
		problems = append(problems, err)
	}
	return items, errors.Join(problems...)
}

func readFile(path string) ([]Item, error) {
	documents, err := input.ReadManifest(path)
	var items []Item
	problems := []error{err}
	for _, document := range documents {
		found, err := fromDocument(document)
		items = append(items, found...)
		problems = append(problems, err)
	}
	return items, errors.Join(problems...)
}

const notAnObject = "is not a Kubernetes object; want a mapping with apiVersion, kind and metadata"

func fromDocument(document input.Document) ([]Item, error) {
	o := &object.Object{}
	err := utiljson.Unmarshal(document.JSON, &o.Object)
	if err != nil {
		return nil, document.At.Errorf("this %s", notAnObject)
	}
	return flatten(Item{Object: o, At: document.At}, document.Members)
}

// flatten unpacks lists, and checks what every object needs. Without membersAt, a list's members have its position.
func flatten(item Item, membersAt []input.Position) ([]Item, error) {
	value, hasItems := item.Object.Object["items"]
	members, isList := value.([]any)
	if strings.HasSuffix(item.GetKind(), "List") && hasItems && (value == nil || isList) {
		return flattenMembers(item, members, membersAt)
	}
	for _, field := range []string{"apiVersion", "kind"} {
		if object.Text(item.Object, field) == "" {
			return nil, item.At.Errorf("the object needs %s, as a string", field)
		}
	}
	if item.GetName() == "" && item.GetGenerateName() == "" {
		return nil, item.At.Errorf("the object needs metadata.name or metadata.generateName, as a string")
	}
	return []Item{item}, nil
}

func flattenMembers(list Item, members []any, membersAt []input.Position) ([]Item, error) {
	var items []Item
	for i, value := range members {
		fields, isMapping := value.(map[string]any)
		member := Item{Object: &object.Object{Object: fields}, At: list.At, Inline: list.Inline}
		if membersAt != nil {
			member.At = membersAt[i]
		}
		switch {
		case value == nil: // like an empty document
			continue
		case !isMapping:
			return nil, member.At.Errorf("item %d of the list %s", i+1, notAnObject)
		case member.GetKind() == "" && member.GetAPIVersion() == "":
			// The server leaves the type out of the members of a list such as a ConfigMapList.
			member.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
			member.SetAPIVersion(list.GetAPIVersion())
		}
		found, err := flatten(member, nil)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, nil
}
