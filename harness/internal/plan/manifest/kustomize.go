package manifest

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/tardy/tardy/harness/internal/base/input"
)

func isKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// limitedFiles keeps kustomize from reading more than the limit in all.
type limitedFiles struct {
	filesys.FileSystem
	size int
	read map[string][]byte
	// refusal is kept, since kustomize takes a file that it cannot read for a folder, and reports that.
	refusal error
}

func (l *limitedFiles) ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() {
		l.size += int(info.Size())
	}
	if l.size > input.MaxSize {
		l.refusal = cmp.Or(l.refusal, input.Position{File: path}.Errorf("with this file the kustomization is larger than the limit of %d MiB; split it", input.MaxSize>>20))
		return nil, l.refusal
	}
	content, err := l.FileSystem.ReadFile(path)
	if err == nil {
		l.read[path] = content
	}
	return content, err
}

// build is the objects that a kustomization gave, as JSON, and the files that it was made of.
type build struct {
	objects [][]byte
	sources map[string][]byte
}

// builds holds the last build of each folder. Every plan asks for one, which takes seconds with large CRDs, and each time
// kustomize prints its warnings.
var builds = struct {
	sync.Mutex
	byFolder map[string]build
}{byFolder: map[string]build{}}

// isCurrent is never true of a build with charts, whose files only helm has read.
func (b build) isCurrent() bool {
	for path, then := range b.sources {
		now, err := os.ReadFile(path)
		if err != nil || !bytes.Equal(now, then) || bytes.Contains(now, []byte("helmChart")) || bytes.Contains(now, []byte("HelmChartInflationGenerator")) {
			return false
		}
	}
	return len(b.sources) > 0
}

func kustomize(folder string, at input.Position) ([]Item, error) {
	built, err := currentBuild(folder, at)
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, data := range built.objects {
		found, err := fromDocument(input.Document{At: at, JSON: data})
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, nil
}

func currentBuild(folder string, at input.Position) (build, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return build{}, at.Errorf("cannot find %s: %s", folder, input.Reason(err))
	}
	builds.Lock()
	defer builds.Unlock()
	if !builds.byFolder[absolute].isCurrent() {
		builds.byFolder[absolute], err = newBuild(folder, at)
	}
	return builds.byFolder[absolute], err
}

func newBuild(folder string, at input.Position) (build, error) {
	files := &limitedFiles{FileSystem: filesys.MakeFsOnDisk(), read: map[string][]byte{}}
	options := krusty.MakeDefaultOptions()
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: true, Command: "helm"}
	resources, err := krusty.MakeKustomizer(options).Run(files, folder)
	if files.refusal != nil {
		return build{}, files.refusal
	}
	// Kustomize keeps only the text of this error.
	if err != nil && strings.Contains(err.Error(), (&exec.Error{Name: "helm", Err: exec.ErrNotFound}).Error()) {
		return build{}, at.Errorf("the kustomization %s has helmCharts, for which kustomize runs helm, and that is not on PATH; install it, or list the chart in the setup as {chart: FOLDER}", folder)
	}
	if err != nil {
		return build{}, at.Errorf("the kustomization %s does not build: %v", folder, err)
	}
	built := build{sources: files.read}
	for _, resource := range resources.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return build{}, at.Errorf("the kustomization %s gives an object that is not JSON: %v", folder, err)
		}
		built.objects = append(built.objects, data)
	}
	return built, nil
}
