package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

// loadImages builds the Go commands and unpacks the images of the manifests' containers, so that no trial waits for that,
// and puts their digests into the plan. It warns of each that is not the one which the plan had recorded.
func (r *Runner) loadImages(ctx context.Context, p *plan.Plan, inputs *preflight.Inputs) (warnings []string, err error) {
	if !p.RunsPods() {
		return nil, nil
	}
	err = inputs.Images.Compile(ctx, p, func(folder string) { r.OnProgress("building "+folder, "") })
	if err != nil {
		return nil, err
	}
	for _, name := range manifest.Images(inputs.Workloads()) {
		if !images.HasFiles(p, name) {
			continue
		}
		_, have := inputs.Images.Get(name)
		if !have {
			r.OnProgress("getting the image "+name, "")
		}
		loaded, err := inputs.Images.Load(ctx, p, name)
		if err != nil {
			return nil, err
		}
		recorded := cmp.Or(p.Digests[name], loaded.Digest)
		if recorded != loaded.Digest {
			warnings = append(warnings, fmt.Sprintf("warning: the image %s is now %s, and the plan ran with %s", name, loaded.Digest, recorded))
		}
	}
	p.Digests = labels.Merge(p.Digests, inputs.Images.Digests())
	return warnings, nil
}

// recordDigests saves the plan again if its trial has needed more images.
func recordDigests(done *Done, inputs *preflight.Inputs) error {
	all := labels.Merge(done.Plan.Digests, inputs.Images.Digests())
	if maps.Equal(all, done.Plan.Digests) {
		return nil
	}
	done.Plan.Digests = all
	return done.Plan.Save(done.Path)
}
