package run

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

// loadImages builds the tests and the Go commands, and gets the images of the manifests' containers, so that no trial waits for that,
// and puts their digests into the plan. It warns of each that is not the one which the plan had recorded.
func loadImages(ctx context.Context, p *plan.Plan, inputs *preflight.Inputs, onProgress func(phase, detail string)) (warnings []string, err error) {
	err = inputs.Tests.Load(ctx, p, onProgress)
	if err != nil || len(p.Images) == 0 {
		return nil, err
	}
	err = inputs.Images.Compile(ctx, p, func(folder string) { onProgress("building "+folder, "") })
	if err != nil {
		return nil, err
	}
	for _, name := range manifest.Images(inputs.Workloads()) {
		if !images.HasFiles(p, name) {
			continue
		}
		_, have := inputs.Images.Get(name)
		if !have {
			onProgress("getting the image "+name, "")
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
