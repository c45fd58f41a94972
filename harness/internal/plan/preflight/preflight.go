// Package preflight reads the files that a plan names, and refuses what cannot be run, before anything starts.
package preflight

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/testsuite"
	"github.com/tardy/tardy/harness/scenario"
)

// Inputs are what all the trials of one scenario share.
type Inputs struct {
	manifests manifest.Set
	releases  []*manifest.Release
	// catalog has the built-in resources and those of the manifests' CRDs.
	catalog *object.Catalog
	// Images holds the images that have been loaded: unpacked, or for real nodes as archives.
	Images images.Store
	// Tests holds the suites that have been built.
	Tests      testsuite.Store
	imageNames []string
	sightings  plan.Sightings
}

// Prepare reads the plan's files and reports every mistake that shows without a cluster. It tells the plan of the Secrets in them.
func Prepare(p *plan.Plan) (*Inputs, error) {
	manifests, releases, err := manifest.LoadWithReleases(p)
	in := &Inputs{manifests: manifests, releases: releases, catalog: manifest.Catalog(object.Builtin(), manifests)}
	in.imageNames = manifest.Images(in.Workloads())
	in.teachSecrets(p)
	problems := []error{err}
	// Without all the manifests, a name could seem wrong only because its CRD was not read.
	if err == nil {
		resolved, err := p.Resolve(in.catalog)
		problems = append(problems, err, in.checkTargets(p))
		problems = append(problems, in.dropReplaced(resolved))
		problems = append(problems, in.CheckGaps(resolved), checkDefaults(resolved), in.checkTrusts(p))
		problems = append(problems, in.checkImages(p), in.checkPodPrograms(p))
	}
	problems = append(problems, checkCommands(p), checkMounts(p), checkPatches(p), p.CheckScaled())
	return in, errors.Join(problems...)
}

func checkPatches(p *plan.Plan) error {
	var problems []error
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Patch == nil {
			return
		}
		_, err := p.Follow(step.Patch.Merge)
		if err != nil {
			problems = append(problems, p.Errorf(path+".patch.merge", "%v", err))
		}
	})
	return errors.Join(problems...)
}

func (in *Inputs) dropReplaced(p *plan.Plan) error {
	var problems []error
	for i, operator := range p.Operators {
		at := manifest.Index(in.manifests[manifest.Setup], in.catalog, operator.Replaces)
		if at >= 0 {
			in.manifests[manifest.Setup] = slices.Delete(in.manifests[manifest.Setup], at, at+1)
		} else if operator.Replaces != "" {
			problems = append(problems, p.Errorf(plan.Index("operators", i)+".replaces", "the setup does not have %s", operator.Replaces))
		}
	}
	return errors.Join(problems...)
}

func checkMounts(p *plan.Plan) error {
	var problems []error
	p.EachCheck(func(path string, check *scenario.Check) {
		if strings.Contains(check.File, "${mounts}") {
			problems = append(problems, p.Errorf(path+".file", "each program has its own ${mounts}, so a check cannot use it"))
		}
	})
	return errors.Join(problems...)
}

// checkTargets refuses what the cluster could not carry out as written.
func (in *Inputs) checkTargets(p *plan.Plan) error {
	var problems []error
	aggregated := map[string]bool{}
	webhooks := map[string]bool{}
	for item := range in.manifests.All() {
		for _, reference := range manifest.References(item.Object) {
			if item.GetKind() == object.APIServices.Kind {
				aggregated[object.Text(item.Object, "spec", "group")] = true
			} else {
				webhooks[reference.Name] = reference.Service.Name != ""
				webhooks[item.GetName()] = reference.Service.Name != ""
			}
		}
	}
	p.EachCheck(func(path string, check *scenario.Check) {
		resource, _, _ := strings.Cut(check.Object+check.Objects, "/")
		_, group, _ := strings.Cut(resource, ".")
		if aggregated[group] {
			problems = append(problems, p.Errorf(path, "%s is an aggregated API, whose objects are not in the cluster's storage; check them with a gate", group))
		}
	})
	mayGetMore := slices.ContainsFunc(p.Steps, scenario.Step.IsGate) || in.needsCluster()
	for i, fault := range p.Faults {
		path := fmt.Sprintf("%s.%s", plan.Index("faults", i), fault.Kind())
		group, _, _ := strings.Cut(fault.Unserved, "/")
		if group != "" && len(in.catalog.All(func(r object.Resource) bool { return r.Group == group })) > 0 {
			problems = append(problems, p.Errorf(path, "%s is served by the API server itself, not by an aggregated one; for a CRD write crd/PLURAL.%[1]s", group))
		}
		byService, known := webhooks[fault.WebhookDown]
		switch {
		case fault.WebhookDown == "":
		case known && !byService:
			problems = append(problems, p.Errorf(path, "the webhook is called by URL, so its backend cannot be taken away; point it at a Service that an operator serves"))
		case !known && !mayGetMore && len(webhooks) > 0:
			problems = append(problems, p.Errorf(path, "there is no webhook %q%s", fault.WebhookDown, input.Suggest(fault.WebhookDown, slices.Sorted(maps.Keys(webhooks)))))
		}
	}
	return errors.Join(problems...)
}

// Manifests returns the objects of the setup and the apply steps.
func (in *Inputs) Manifests() manifest.Set { return in.manifests }

// Releases returns the charts' releases, in the plan's order.
func (in *Inputs) Releases() []*manifest.Release { return in.releases }

// needsCluster reports whether a chart's objects are not known until the trial.
func (in *Inputs) needsCluster() bool {
	return slices.ContainsFunc(in.releases, func(r *manifest.Release) bool { return r.NeedsCluster })
}

// Resolve returns the plan with its names spelled as the trace has them, and with a redactor of its own.
func (in *Inputs) Resolve(p *plan.Plan) (*plan.Plan, error) {
	resolved, err := p.Resolve(in.catalog)
	in.teachSecrets(resolved)
	return resolved, err
}

func (in *Inputs) teachSecrets(p *plan.Plan) {
	var objects []*object.Object
	for item := range in.manifests.All() {
		objects = append(objects, item.Object)
	}
	p.LearnSecrets(objects, in.imageNames, &in.sightings)
}

// ReleaseOf returns the release of the plan's LastChart, or nil.
func (in *Inputs) ReleaseOf(p *plan.Plan) *manifest.Release {
	for _, release := range in.Releases() {
		if release.Chart.Place == plan.Index("setup", p.LastChart()) {
			return release
		}
	}
	return nil
}
