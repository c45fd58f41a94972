package program

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/volume"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// mount keeps a folder equal to a Secret or a ConfigMap. Only the mirror's listener touches its state.
type mount struct {
	program  *Program
	source   object.ID
	folder   string
	optional bool
	follow   func()
	// write puts the files where the program sees them.
	write func(before, after map[string][]byte) error

	files map[string][]byte // nil before the first projection
	met   func()
}

func newMount(p *Program, spec scenario.Mount, root string) *mount {
	m := &mount{program: p, source: object.Secrets.In(spec.Secret), folder: filepath.Join(root, spec.At), optional: spec.Optional}
	if spec.ConfigMap != "" {
		m.source = object.ConfigMaps.In(spec.ConfigMap)
	}
	m.write = func(_, after map[string][]byte) error { return volume.Write(m.folder, volume.Plain(after)) }
	mirror := p.world.Mirror
	m.follow = sync.OnceFunc(func() {
		mirror.Listen(func(revision int64) { m.project(mirror.Get(m.source), revision) }, func(update object.Update) {
			if update.ID == m.source {
				m.project(update.New, update.Revision)
			}
		})
	})
	return m
}

func (m *mount) project(source *object.Object, revision int64) {
	w := m.program.world
	files := object.Files(source)
	if source != nil && m.met != nil {
		m.met()
		m.met = nil
	}
	// As under the kubelet, a required volume keeps its files when its source is deleted.
	if m.files != nil && (maps.EqualFunc(files, m.files, bytes.Equal) || source == nil && !m.optional) {
		return
	}
	m.program.mutex.Lock()
	if m.files != nil {
		w.Record(trace.Event{Type: trace.Mount, Program: m.program.Name, Object: m.source, Revision: revision, Message: DescribeChange(volume.Plain(m.files), volume.Plain(files))})
	}
	err := m.write(m.files, files)
	m.program.mutex.Unlock()
	m.files = files
	if err != nil {
		w.Abort(fmt.Errorf("projecting %s for %s: %w", m.source, m.program.Name, err))
	}
	if source == nil {
		m.met = w.Needs.Add(world.Need{Program: m.program.Name, Object: m.source, Effect: "its mount of " + m.source.String() + " is empty"})
	}
}

// DescribeChange says what has happened to a mount, for the trace.
func DescribeChange(before, after volume.Files) string {
	what := "files"
	for _, files := range []volume.Files{before, after} {
		for _, file := range files {
			if bytes.Contains(file.Content, []byte("BEGIN CERTIFICATE")) {
				what = "certificate"
			}
		}
	}
	switch {
	case len(before) == 0:
		return what + " appeared"
	case len(after) == 0:
		return what + " disappeared"
	}
	return what + " changed"
}
