package preflight

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/testsuite"
)

// Data is what was read from a scenario's files, in a form that can be sent to another process.
type Data struct {
	Manifests  manifest.Set
	Releases   []*manifest.Release
	ImageNames []string
}

// Data returns the part of the inputs that never changes.
func (in *Inputs) Data() *Data { return &Data{in.manifests, in.releases, in.imageNames} }

// Restore returns the inputs, without anything that trials have learned.
func (d *Data) Restore() *Inputs {
	return &Inputs{manifests: d.Manifests, releases: d.Releases, catalog: manifest.Catalog(object.Builtin(), d.Manifests), imageNames: d.ImageNames}
}

// Learned is what trials add to the inputs: the images and the tests that they needed, and the scenario's values that turned out to be secret.
type Learned struct {
	Images  map[string]image.Image
	Tests   map[string]testsuite.Suite
	Sighted plan.Sighted
}

// Learned returns what this process knows.
func (in *Inputs) Learned() Learned {
	return Learned{in.Images.All(), in.Tests.All(), in.sightings.All()}
}

// Learn adds what another process knows.
func (in *Inputs) Learn(other Learned) {
	in.Images.Add(other.Images)
	in.Tests.Add(other.Tests)
	in.sightings.Add(other.Sighted)
}
