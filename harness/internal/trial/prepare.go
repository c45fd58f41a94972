package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// preparation is what has to be there before a trial can have its world: folders, ports, a plan with those filled in, and a
// cluster that is reset and mirrored.
type preparation struct {
	options Options
	Cluster cluster.Cluster
	Access  cluster.Access

	Plan      *plan.Plan
	Mirror    *object.Mirror
	manifests manifest.Set
	// scratch is the trial's private folder, and work is ${work}.
	scratch, work string
	// takenPorts holds, by operator, a port that something listened on before the trial.
	takenPorts map[string]string
	// cleanups run in reverse, once nothing of the trial runs any more.
	cleanups []func() error
}

func (t *preparation) prepare(ctx context.Context) error {
	t.notePorts(ctx)
	err := t.fillPlan()
	if err == nil {
		err = t.loadImages(ctx)
	}
	if err == nil {
		err = t.prepareOwnControllers()
	}
	if err == nil {
		err = t.resetCluster(ctx)
	}
	if err != nil {
		return err
	}
	return t.refuseOthers(ctx)
}

func (t *preparation) cleanUp() error {
	var problems []error
	for _, cleanup := range slices.Backward(t.cleanups) {
		problems = append(problems, cleanup())
	}
	return errors.Join(problems...)
}

// fillPlan decides what the plan leaves symbolic: ${work}, the ports, and the patches that it only refers to.
func (t *preparation) fillPlan() error {
	err := t.makeFolders()
	if err != nil {
		return err
	}
	followed := t.options.Plan.Derive(func(p *plan.Plan) {
		p.EachStep(func(_ string, step *scenario.Step) {
			if step.Patch != nil && err == nil {
				step.Patch.Merge, err = p.Follow(step.Patch.Merge)
			}
		})
	})
	values := map[string]string{"work": t.work, "mounts": ""}
	lookup := func(name string) string {
		_, decided := values[name]
		if !decided && err == nil {
			values[name], err = t.reservePort()
		}
		return values[name]
	}
	followed.Unlimited = t.options.Debug != ""
	t.Plan = followed.Scaled()
	t.Plan.Scenario = plan.Fill(t.Plan.Scenario, lookup)
	t.manifests = manifest.Set{}
	for key, items := range t.options.Inputs.Manifests() {
		for _, item := range items {
			if item.Inline {
				item.Object = plan.Fill(plan.FillScaled(t.Plan, item.Object), lookup)
			}
			t.manifests[key] = append(t.manifests[key], item)
		}
	}
	return err
}

func (t *preparation) makeFolders() error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	t.scratch = folder.Path
	t.cleanups = append(t.cleanups, folder.Remove)
	parent := folder.Path
	if t.options.Keep {
		parent = t.options.Dir
	}
	t.work, err = filepath.Abs(filepath.Join(parent, "work"))
	if err == nil {
		err = os.Mkdir(t.work, 0o755)
	}
	if err != nil {
		return fmt.Errorf("making the folder for ${work}: %w", err)
	}
	return nil
}

func (t *preparation) reservePort() (string, error) {
	reserved, err := port.Reserve()
	if err != nil {
		return "", err
	}
	t.cleanups = append(t.cleanups, func() error {
		reserved.Release()
		return nil
	})
	return strconv.Itoa(reserved.Number), nil
}
