package pod

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// Join makes the containers of a workload's pods programs of the trial, unless they are already. It returns them by
// the containers' names.
func (o *Observer) Join(workload object.ID, spec *corev1.PodSpec) (map[string]*program.Program, error) {
	name := o.nameOf(workload)
	o.joining.Lock()
	defer o.joining.Unlock()
	programs := map[string]*program.Program{}
	for _, wanted := range manifest.Programs(o.world.Plan, name, spec) {
		programs[wanted.Container] = o.options.Programs.Get(wanted.Name)
		if programs[wanted.Container] != nil {
			continue
		}
		if wanted.Alias != "" {
			o.world.Join(wanted.Alias, plan.Alias, object.ID{})
		}
		added, err := o.addProgram(wanted.Name, wanted.Role, workload)
		if err != nil {
			return nil, err
		}
		programs[wanted.Container] = added
	}
	o.options.OnWorkload(workload, name)
	return programs, nil
}

var madeUpPart = regexp.MustCompile(`[-.]?\*`)

// nameOf leaves out the part of a name that the server or a program has made up, so that it is the same in every trial.
func (o *Observer) nameOf(workload object.ID) string {
	found := o.world.Mirror.Get(workload)
	o.joining.Lock()
	defer o.joining.Unlock()
	// A workload of the manifests has had its name since before it existed, and that is the same in every trial too.
	if o.programNames.Has(workload) {
		return o.programNames.Of(workload)
	}
	if found != nil && found.GetGenerateName() != "" {
		workload.Name = found.GetGenerateName()
	}
	workload = o.options.Names.ID(workload)
	workload.Name = cmp.Or(strings.Trim(madeUpPart.ReplaceAllString(workload.Name, ""), "-."), "workload")
	return o.programNames.Of(workload)
}

func (o *Observer) addProgram(name string, role plan.Role, workload object.ID) (*program.Program, error) {
	// The mirror outlasts the trial, and nobody would close the listener or the log of a program that joined then.
	if o.world.Context().Err() != nil {
		return nil, context.Cause(o.world.Context())
	}
	listener, err := o.callers.listen()
	if err != nil {
		return nil, err
	}
	return o.options.Programs.AddContainer(name, role, workload, listener)
}

// programsOf returns the programs among the pod's containers, by the containers' names.
func (o *Observer) programsOf(p *Pod) (map[string]*program.Program, error) {
	spec := &p.Initial.Spec
	isClusters := !o.world.Plan.Can(capability.StandInKubelet) && !isAdmitted(o.world, spec)
	picked := o.pickedFor(p)
	switch {
	case isClusters || !images.AnyRuns(o.world.Plan, spec):
		return nil, nil
	case picked != nil:
		return map[string]*program.Program{spec.Containers[0].Name: picked}, nil
	}
	return o.Join(p.Workload, spec)
}

// pickedFor returns the operator whose workload has the pod, or nil.
func (o *Observer) pickedFor(p *Pod) *program.Program {
	o.joining.Lock()
	defer o.joining.Unlock()
	for _, id := range p.Through {
		if o.picked[id] != nil {
			return o.picked[id]
		}
	}
	return nil
}
