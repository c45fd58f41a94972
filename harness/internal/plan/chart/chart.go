// Package chart reads a Helm chart, and renders it with Helm's own library within limits of time and memory.
package chart

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Chart is all that it takes to render one, as plain data.
type Chart struct {
	// Key tells it from any other reading of a chart, even of the same files.
	Key string
	// Written is its path as the scenario has it. Place is the plan's path of that, and At its position.
	Written, Place string
	At             input.Position
	// It is in Archive, or else at Path.
	Path    string
	Archive []byte
	// Release and Namespace may be empty. Values is JSON, since gob cannot carry a null.
	Release, Namespace string
	Values             []byte
}

// Target is the cluster and the revision that a chart is rendered for.
type Target struct {
	Kubernetes string
	// APIs is in order, and has each API as GROUP/VERSION and each kind as GROUP/VERSION/KIND.
	APIs     []string
	Revision int
	// IsForecast says that there is no cluster yet, and IsUnknown that not even its version and its APIs are certain.
	IsForecast, IsUnknown bool
}

// Rendering is a rendered chart. It must not be changed.
type Rendering struct {
	Release, Namespace        string
	Name, Version, AppVersion string
	// CRDs are the files in crds/, which only a forecast has. Documents are what the templates have given.
	CRDs, Documents []Document
	// NeedsCluster says that a forecast has no documents, because a template failed that may not fail on the cluster.
	NeedsCluster bool

	// lookups holds the answers that the templates were given.
	lookups map[Lookup]answer
}

// Document is one of those in a file of the chart.
type Document struct {
	// File begins with the chart's name.
	File, Text string
	// Digest is that of Text.
	Kind, Name, Digest string
	// Events are those for which it is a hook.
	Events []string
}

// Lookup is a template's call of lookup.
type Lookup struct{ APIVersion, Kind, Namespace, Name string }

// Finder answers a lookup. What is not there is an empty map.
type Finder func(Lookup) (map[string]any, error)

// Open reads the values of the chart at a path of the plan, and pulls the chart if it is in a registry.
func Open(p *plan.Plan, path string, spec *scenario.Chart) (*Chart, error) {
	c := &Chart{Key: rand.Text(), Written: spec.Path, Place: path, At: p.At(path), Path: p.Path(spec.Path), Release: spec.Release, Namespace: spec.Namespace}
	values, err := readValues(p, path, spec)
	if err != nil {
		return nil, err
	}
	if spec.IsRemote() {
		c.Archive, err = pull(spec)
	}
	if err != nil {
		return nil, c.Errorf("cannot read the chart %s: %s", spec.Path, input.Reason(err))
	}
	c.Values, err = json.Marshal(markFractions(values))
	return c, err
}

// Errorf returns an input error at the chart's place in the scenario.
func (c *Chart) Errorf(format string, args ...any) error {
	return c.At.Errorf("%s: %s", c.Place, fmt.Sprintf(format, args...))
}

// PathOf returns where the user finds a document's file.
func (c *Chart) PathOf(d Document) string {
	_, inside, _ := strings.Cut(d.File, "/")
	if c.Archive != nil {
		return c.Written + "/" + inside
	}
	return filepath.Join(c.Path, inside)
}

// renderings holds the last one for each chart and target, so that trials need not pay for it again.
var renderings sync.Map

// ForgetRenderings gives each chart new random values. Each worker has its own, so runs that are to show what varies must
// not share any.
func ForgetRenderings() { renderings.Clear() }

// Render returns an input error if the chart cannot be installed. A chart that is given the same answers as the last
// time is not rendered again, and so keeps its random values too.
func (c *Chart) Render(ctx context.Context, target Target, find Finder) (*Rendering, error) {
	key := fmt.Sprint(c.Key, target)
	stored, _ := renderings.Load(key)
	last, isStored := stored.(*Rendering)
	if isStored && last.holds(find) {
		return last, nil
	}
	done, err := c.renderApart(ctx, target, find)
	switch {
	case err != nil:
		return nil, fmt.Errorf("rendering the chart %s: %w", c.Written, err)
	case done.Unreadable != "":
		return nil, c.Errorf("cannot read the chart %s: %s", c.Written, done.Unreadable)
	case done.Refusal != "":
		return nil, c.Errorf("the chart %s cannot be installed: %s", c.Written, done.Refusal)
	case !target.IsForecast:
		renderings.Store(key, done.Rendering)
	}
	return done.Rendering, nil
}

func (r *Rendering) holds(find Finder) bool {
	for lookup, given := range r.lookups {
		if find.answer(lookup) != given {
			return false
		}
	}
	return true
}

// APIsOf returns the entries of Target.APIs for the resources, in no order.
func APIsOf(resources []object.Resource) []string {
	var apis []string
	for _, r := range resources {
		api := r.GVR().GroupVersion().String()
		apis = append(apis, api, api+"/"+r.Kind)
	}
	return apis
}

// ServedBy returns a resource for each version that a CRD serves.
func ServedBy(crd *object.Object) []object.Resource {
	var resources []object.Resource
	r := object.DefinedBy(crd)
	for _, version := range object.Items(crd, "spec", "versions") {
		if version.Object["served"] == true {
			r.Version = object.Text(version, "name")
			resources = append(resources, r)
		}
	}
	return resources
}
