// Package scaffold writes a first scenario from what a project's folder holds.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// FileName is the scenario's name in the folder.
const FileName = "tardy.yaml"

// draft is a scenario being written, comments and all.
type draft struct {
	strings.Builder
	folder string
	advice []string
}

func (d *draft) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

var plain = regexp.MustCompile(`^(\.?/|[a-zA-Z])[\w.-]*[/-][\w./-]*$`)

// quote makes any text one YAML string.
func quote(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func (d *draft) has(path string) bool {
	_, err := os.Stat(filepath.Join(d.folder, path))
	return err == nil
}

func (d *draft) objects(path string) ([]manifest.Item, error) {
	return d.load(scenario.Manifest{Path: path})
}

func (d *draft) load(m scenario.Manifest) ([]manifest.Item, error) {
	p := &plan.Plan{Folder: d.folder, Scenario: scenario.Scenario{Name: FileName, Setup: []scenario.Manifest{m}}}
	p.Cluster.Kubernetes = plan.DefaultKubernetes
	set, err := manifest.Load(p)
	return set[manifest.Setup], err
}

func (d *draft) isKubebuilder() bool { return d.has("PROJECT") && d.has(kubebuilderConfig) }

// project writes the setup and the programs.
func (d *draft) project() error {
	sources := d.sources()
	i := slices.IndexFunc(sources, func(s source) bool { return d.isKubebuilder() && s.path == kubebuilderConfig })
	cannotRunPods := container.Available()
	switch {
	case i >= 0 && sources[i].err != nil:
		return errors.Join(sources[i].err, input.Errorf("a new project needs make manifests first"))
	case d.isKubebuilder() && (cannotRunPods != nil || i < 0):
		return d.kubebuilder()
	case len(sources) == 0:
		d.generic()
		return nil
	case cannotRunPods != nil:
		d.advice = append(d.advice, "Note that "+cannotRunPods.Error()+".")
	}
	if i < 0 {
		i = slices.IndexFunc(sources, func(s source) bool { return s.err == nil })
	}
	chosen := sources[max(0, i)]
	d.installed(chosen, slices.DeleteFunc(sources, func(s source) bool { return s.path == chosen.path }))
	return nil
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name makes a scenario's or a program's name of a file's. It may be empty.
func Name(file string) string {
	return strings.Trim(fmt.Sprintf("%.40s", notInName.ReplaceAllString(strings.ToLower(file), "-")), "-")
}

// WriteNew writes a file that must not exist yet.
func WriteNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// Write returns the file's path, and what to do next. It never overwrites one.
func Write(folder string) (path string, advice []string, err error) {
	d := &draft{}
	path = filepath.Join(folder, FileName)
	d.folder, err = filepath.Abs(folder)
	if err != nil || !d.has(".") {
		return "", nil, input.Position{File: folder}.Errorf("there is no such folder")
	}
	d.line("# What Tardy runs. `tardy explore` looks for races in it; `tardy run %s` runs it with the faults at the end.", FileName)
	d.line("# Paths are relative to this file. For completion in an editor, see `tardy validate --help`.")
	d.line("apiVersion: %s\nkind: %s\nname: %s", scenario.APIVersion, scenario.Kind, cmp.Or(Name(filepath.Base(d.folder)), "project"))
	err = d.project()
	if err != nil {
		return "", nil, err
	}
	d.line(`
# What must come true. Without it, explore holds each trial to how the clean runs end.
# expect:
#   - {object: configmaps/default/settings, cel: "self.data.ready == 'true'"}

# What goes wrong under tardy run. Explore chooses its own.
# faults:
#   - late: configmaps/default/client-ca`)
	err = WriteNew(path, []byte(d.String()))
	if errors.Is(err, fs.ErrExist) {
		return "", nil, input.Position{File: path}.Errorf("it exists already; move it away to have a new one written")
	} else if err != nil {
		return "", nil, input.Position{File: path}.Errorf("%s", input.Reason(err))
	}
	return path, append(d.advice, "Then: tardy explore"), nil
}
