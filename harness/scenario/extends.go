package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// ownKeys are those that a scenario does not take from the file that it extends.
var ownKeys = []string{"apiVersion", "kind", "name", "description", "knownFailure", "extends"}

// extend adds to a document what the file that it extends has, and so on. The chain holds the files that led here.
func (d *decoder) extend(document *yaml.Node, chain []string) error {
	key := input.Field(document, "extends")
	if key == nil || key.Kind != yaml.ScalarNode || input.IsNull(key) {
		return nil // decoding reports a wrong shape
	}
	file := chain[len(chain)-1]
	at := input.Position{File: file, Line: key.Line}
	path := joinPath(filepath.Dir(file), key.Value)
	info, err := os.Stat(path)
	if err != nil {
		return at.Errorf("extends: cannot read %s: %s (the path is relative to this file)", path, input.Reason(err))
	}
	if slices.ContainsFunc(chain, func(earlier string) bool { return isFile(earlier, info) }) {
		return at.Errorf("extends: the files extend each other in a circle: %s", strings.Join(append(chain, path), ", "))
	}
	documents, err := input.ReadFile(path)
	if err != nil {
		return err
	}
	if len(documents) != 1 || documents[0].Kind != yaml.MappingNode {
		return at.Errorf("extends: %s must hold one scenario, or a part of one", path)
	}
	base := documents[0]
	err = checkVersion(path, base)
	if err != nil {
		return err
	}
	d.noteOrigin(base, path)
	err = d.extend(base, append(chain, path))
	inherit(document, base)
	return err
}

func isFile(path string, wanted fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, wanted)
}

func joinPath(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func (d *decoder) noteOrigin(node *yaml.Node, file string) {
	d.origins[node] = file
	for _, child := range node.Content {
		d.noteOrigin(child, file)
	}
}

// inherit puts the base's items before the document's own in each list, and adds the entries that its mappings lack.
func inherit(document, base *yaml.Node) {
	for pair := range slices.Chunk(base.Content, 2) {
		own := input.Field(document, pair[0].Value)
		inherited := pair[1]
		switch {
		case slices.Contains(ownKeys, pair[0].Value):
		case own == nil:
			document.Content = append(document.Content, pair...)
		case input.IsNull(own):
			own.Kind = inherited.Kind
			own.Tag = inherited.Tag
			own.Value = inherited.Value
			own.Content = inherited.Content
		case own.Kind == yaml.SequenceNode && inherited.Kind == yaml.SequenceNode:
			own.Content = slices.Concat(inherited.Content, own.Content)
		case own.Kind == yaml.MappingNode && inherited.Kind == yaml.MappingNode:
			addMissing(own, inherited)
		}
	}
}

func addMissing(mapping, from *yaml.Node) {
	for pair := range slices.Chunk(from.Content, 2) {
		if input.Field(mapping, pair[0].Value) == nil {
			mapping.Content = append(mapping.Content, pair...)
		}
	}
}

// rebase makes the paths that were written in another folder relative to the scenario's own. With dir, all are
// relative to that already.
func (s *Scenario) rebase() {
	if s.Dir != "" {
		return
	}
	for i := range s.Setup {
		s.rebaseManifest(index("setup", i), &s.Setup[i])
	}
	if s.From != nil {
		s.rebaseManifest("from", s.From)
	}
	for key, image := range s.Images {
		s.rebasePath("images."+key, &image.Archive)
		s.rebasePath("images."+key, &image.Go)
		for inImage, path := range image.Files {
			s.rebasePath("images."+key, &path)
			image.Files[inImage] = path
		}
		for i := range image.Run {
			s.rebaseIfFile("images."+key, &image.Run[i], i == 0)
		}
		s.Images[key] = image
	}
	s.rebasePath("cluster.config", &s.Cluster.Config)
	for i := range s.Cluster.Images {
		s.rebaseIfFile("cluster.images", &s.Cluster.Images[i], false)
	}
	for i := range s.Operators {
		s.rebaseProgram(index("operators", i), &s.Operators[i].Program, !s.Operators[i].Run.IsZero())
	}
	s.rebaseSteps("steps", s.Steps)
	for i := range s.Faults {
		s.rebaseSteps(index("faults", i)+".do", s.Faults[i].Do)
	}
	s.rebaseChecks(reflect.ValueOf(s), "")
}

// folderOf returns the way from the scenario's folder to that of the file in which a value was written.
func (s *Scenario) folderOf(at string) string {
	file, _ := s.Position(at)
	own, _ := filepath.Abs(filepath.Dir(s.origin.File))
	other, _ := filepath.Abs(filepath.Dir(file))
	way, _ := filepath.Rel(own, other) // which cannot fail for absolute paths
	return way
}

func (s *Scenario) rebasePath(at string, path *string) {
	way := s.folderOf(at)
	if way != "." && *path != "" && !strings.HasPrefix(*path, "${") {
		*path = joinPath(way, *path)
	}
}

// rebaseIfFile is for a word that may be a path. A command is one if it has a slash, even before it has been built.
func (s *Scenario) rebaseIfFile(at string, word *string, isCommand bool) {
	_, err := os.Stat(joinPath(filepath.Join(filepath.Dir(s.origin.File), s.folderOf(at)), *word))
	if isCommand && strings.Contains(*word, "/") || !isCommand && err == nil {
		s.rebasePath(at, word)
	}
}

func (s *Scenario) rebaseManifest(at string, manifest *Manifest) {
	s.rebasePath(at, &manifest.Path)
	if manifest.Chart == nil {
		return
	}
	if !manifest.Chart.IsRemote() {
		s.rebasePath(at, &manifest.Chart.Path)
	}
	for i := range manifest.Chart.Values {
		s.rebasePath(at, &manifest.Chart.Values[i])
	}
}

func (s *Scenario) rebaseProgram(at string, program *Program, runs bool) {
	way := s.folderOf(at)
	if way != "." && runs {
		program.Dir = joinPath(way, program.Dir)
	}
}

func (s *Scenario) rebaseSteps(at string, steps []Step) {
	for i := range steps {
		s.rebaseProgram(index(at, i), &steps[i].Program, steps[i].IsGate())
		if steps[i].Apply != nil {
			s.rebaseManifest(index(at, i), steps[i].Apply)
		}
		s.rebaseManifest(index(at, i), &Manifest{Chart: steps[i].Chart})
		if steps[i].DeleteAll != nil {
			s.rebasePath(index(at, i), &steps[i].DeleteAll.Path)
		}
	}
}

// rebaseChecks finds the checks of files, wherever they stand.
func (s *Scenario) rebaseChecks(value reflect.Value, at string) {
	value = reflect.Indirect(value)
	if value.Kind() == reflect.Slice {
		for i := range value.Len() {
			s.rebaseChecks(value.Index(i), index(at, i))
		}
	}
	if value.Kind() != reflect.Struct {
		return
	}
	for key, field := range yamlFields(value.Type()) {
		child := value.FieldByIndex(field)
		if key == "file" {
			s.rebasePath(at, child.Addr().Interface().(*string))
		}
		s.rebaseChecks(child, strings.TrimPrefix(at+"."+key, "."))
	}
}
