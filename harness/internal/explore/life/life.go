// Package life derives, from a scenario's sample, what else can happen to an operator after its first install. A life is
// the scenario with more steps. What the operator does about those is its own design, which the life's clean runs show.
package life

import (
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// The names of the lives. The comment on each is its entry in docs/reference/explore.md.
const (
	// The scenario as it is written.
	Install = "install"
	// Each operator is killed at rest, and evicted. A leader is killed or paused until its Lease has run out, and the API server
	// restarts. The sample also arrives while the operator is away.
	Restart = "restart"
	// A count in the sample goes up and down, and a flag or a value in a ConfigMap is switched and switched back. On the embedded
	// cluster an `image` gets another tag, and where pods run the size of storage doubles, in a StorageClass that allows that unless the scenario has
	// its own. With `--change PATH`, that is applied in their place, and then the sample again. On the skipping clock, pods that are
	// replaced take 30 s to start (`cluster.slowPods`).
	Change = "change"
	// The sample is deleted. So is its namespace, unless that is `default` or an operator runs there. The sample is also deleted
	// while an operator that was killed in the middle of the install is away.
	Delete = "delete"
	// The sample is deleted and applied again, after rest and at once. If an operator has made a Job, that is also done after the
	// pods of Jobs have been marked as succeeded, on the embedded cluster.
	Recreate = "recreate"
	// One object of each kind that an operator made is deleted. A ConfigMap is overwritten, and a workload scaled to nothing.
	Damage = "damage"
	// Another controller adds its finalizer to up to five objects of the sample that an operator updates or patches. In the plans it does so
	// while the first such write is held, which must not undo it. The scenario ends before its next step that is no `apply`.
	Share = "share"
	// The operators get new pods. With `--from CHART`, that chart is installed first and then upgraded to yours, so its images have to
	// be mapped too.
	Upgrade = "upgrade"
	// The sample and the release are removed, and installed again.
	Uninstall = "uninstall"
)

// Test is the name of the life that each of the user's own tests is. Where there are tests, there is no other.
const Test = "test"

// Names lists the lives that --lives can ask for, which is all but Test.
var Names = []string{Install, Restart, Change, Delete, Recreate, Damage, Share, Upgrade, Uninstall}

// Needs says what a scenario must have for each life to be derived from it.
var Needs = map[string]string{
	Restart:   "an operator",
	Change:    "an operator, and a step that applies a sample with a count, a flag, an image, a size of storage or a ConfigMap that it reads; or give --change",
	Delete:    "an operator, and a step that applies a sample",
	Recreate:  "an operator, and a step that applies a sample",
	Damage:    "an operator that makes something for a sample",
	Share:     "an operator that updates or patches an object of the sample, other than its status",
	Upgrade:   "an operator that runs in pods",
	Uninstall: "an operator from a chart",
}

// Check refuses a name that is not one of those.
func Check(names []string) error {
	for _, name := range names {
		if !slices.Contains(Names, name) {
			return input.Errorf("--lives: there is no life %q%s", name, input.Suggest(name, Names))
		}
	}
	return nil
}

// Life is one way for a scenario to go on. Several may have one name, such as a change of each of two fields.
type Life struct {
	Name string
	// Label tells it from the others, such as "change spec.replicas".
	Label string
	Plan  *plan.Plan
	// First is the index of the step that waits for rest after the scenario's own. The faults come after that.
	First int
	// Repeated counts its first phases, from one point of rest to the next, that another life has too.
	Repeated int
	// HasOtherSetup says that even the scenario's own steps meet other programs than in the install.
	HasOtherSetup bool
}

// Source is what lives are derived from.
type Source struct {
	// Plan has its names resolved, and Manifests and Profile are its own.
	Plan      *plan.Plan
	Manifests manifest.Set
	Profile   learn.Profile
	// Changed, if set, is the path of the sample as it is to be changed.
	Changed string
	// Release is that of the setup's last chart, if it has one, and From the chart that it is to be upgraded from, if any.
	Release *manifest.Release
	From    *scenario.Chart
}

type deriver struct {
	Source
	catalog *object.Catalog
	// sample holds what the scenario's steps apply, and applies holds those steps.
	sample  []manifest.Item
	applies []scenario.Step
}

// Derive returns the lives other than install, with the likeliest first among those of one name. Without an operator there are none.
func Derive(source Source) []Life {
	if len(source.Profile.Callers) == 0 {
		return nil
	}
	d := deriver{Source: source, catalog: manifest.Catalog(object.Builtin(), source.Manifests)}
	for i, step := range d.Plan.Steps {
		if step.Apply != nil {
			d.applies = append(d.applies, scenario.Step{Name: "apply-again", Apply: step.Apply})
			d.sample = append(d.sample, d.Manifests[plan.Index("steps", i)]...)
		}
	}
	d.learnKinds()
	d.sample = slices.DeleteFunc(d.sample, func(item manifest.Item) bool {
		_, isKnown := d.catalog.Identify(item.Object)
		return !isKnown || object.HoldsOthers(item.Object)
	})
	restart := Life{Name: Restart, Label: Restart, Plan: d.Plan.WithSteps(rest("installed")...), First: len(d.Plan.Steps)}
	return slices.Concat([]Life{restart}, d.changes(), d.deletions(), d.recreations(), d.damages(), d.sharings(), d.upgrades(), d.uninstalls())
}

// learnKinds adds those of the sample whose CRDs an operator installs. Only the clean runs show their resources.
func (d deriver) learnKinds() {
	for _, item := range d.sample {
		kind := item.GroupVersionKind()
		_, isKnown := d.catalog.ByKind(kind.GroupKind())
		stem := strings.ToLower(strings.TrimSuffix(kind.Kind, "y"))
		for _, id := range d.Profile.Sample {
			plural, group, _ := strings.Cut(id.Resource, ".")
			ending, isNamed := strings.CutPrefix(plural, stem)
			if !isKnown && group == kind.Group && isNamed && slices.Contains([]string{"", "s", "es", "ys", "ies"}, ending) {
				d.catalog.Add(object.Resource{Group: group, Version: kind.Version, Plural: plural, Kind: kind.Kind, Namespaced: id.Namespace != ""})
			}
		}
	}
}

func rest(name string) []scenario.Step {
	return []scenario.Step{{Name: name, Wait: &scenario.Trigger{Rest: true}}}
}

// life returns the plan with the steps after a point of rest. What the scenario expects is about its own end.
func (d deriver) life(name, what string, steps ...[]scenario.Step) Life {
	p := d.Plan.WithSteps(append(rest("installed"), slices.Concat(steps...)...)...)
	p.Expect = nil
	return Life{Name: name, Label: strings.TrimSpace(name + " " + what), Plan: p, First: len(d.Plan.Steps)}
}

func (d deriver) identify(item manifest.Item) object.ID { return manifest.Identify(d.catalog, item) }

func patch(name string, id object.ID, merge map[string]any) []scenario.Step {
	return []scenario.Step{{Name: name, Patch: &scenario.Patch{Object: id.Spelled(), Merge: merge}}}
}
