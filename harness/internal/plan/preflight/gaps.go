package preflight

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// CheckGaps refuses what the plan's type of cluster cannot carry out. docs/reference/faults.md has the table.
func (in *Inputs) CheckGaps(p *plan.Plan) error {
	g := &gaps{Inputs: in, plan: p, can: capability.Of(p.Cluster.Type)}
	g.checkOperators()
	for i, f := range p.Faults {
		g.checkFault(plan.Index("faults", i)+"."+f.Kind(), f)
	}
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Patch != nil && !g.can.Has(capability.Exclusive) && !in.inOwnNamespace(step.Patch.Objects) {
			g.refuse(path+".patch.objects", "other people's objects would be changed too; name a namespace that the setup creates")
		}
	})
	g.checkCluster()
	return errors.Join(g.problems...)
}

// gaps collects what one plan asks for and its cluster lacks.
type gaps struct {
	*Inputs
	plan     *plan.Plan
	can      capability.Set
	problems []error
}

// refuse does nothing without a reason.
func (g *gaps) refuse(path, why string) {
	if why != "" {
		g.problems = append(g.problems, g.plan.Errorf(path, "the %s cluster cannot do this: %s", g.plan.Cluster.Type, why))
	}
}

func (g *gaps) checkOperators() {
	for i, operator := range g.plan.Operators {
		path := plan.Index("operators", i)
		if len(operator.Serves) > 0 {
			g.refuse(path+".serves", g.can.Lacks(capability.ReachesHost))
		}
		switch {
		case operator.Workload == "":
		case g.can.Has(capability.RealNodes):
			g.problems = append(g.problems, g.checkWorkload(g.plan, path+".workload", operator.Workload))
		default:
			g.refuse(path+".workload", g.can.Lacks(capability.RealNodes))
		}
	}
}

func (g *gaps) checkCluster() {
	g.problems = append(g.problems, g.plan.CheckClock())
	if !*g.plan.Cluster.Kubelet && !g.can.Has(capability.StandInKubelet) {
		g.refuse("cluster.kubelet", "its kubelets are real")
	}
	if g.plan.Cluster.SlowPods > 0 {
		g.refuse("cluster.slowPods", g.can.Lacks(capability.StandInKubelet))
	}
	if g.can.Has(capability.ProxiedControllers) {
		return
	}
	controllers := *g.plan.Cluster.Controllers
	if len(controllers) == 0 || slices.ContainsFunc(controllers, func(name string) bool { return strings.HasPrefix(name, "-") }) {
		g.refuse("cluster.controllers", "it runs all of its controllers")
	}
	roles := g.plan.Roles()
	g.plan.EachRequest(func(path string, request *scenario.Request) {
		if roles[request.Program] == plan.System {
			g.refuse(path, g.can.Lacks(capability.ProxiedControllers))
		}
	})
}

func (g *gaps) checkFault(path string, f scenario.Fault) {
	why := programGap(g.plan, f)
	if why != "" {
		g.problems = append(g.problems, g.plan.Errorf(path, "%s", why))
		return
	}
	g.refuse(path, g.faultGap(f))
}

func (in *Inputs) checkWorkload(p *plan.Plan, path, name string) error {
	i := manifest.Index(in.manifests[manifest.Setup], in.catalog, name)
	resource, _, _ := strings.Cut(name, "/")
	if resource != object.Pods.Key() && !object.KeepsPods(resource) {
		return p.Errorf(path, "a workload is a Deployment, a StatefulSet, a DaemonSet or a Pod")
	} else if i < 0 {
		return p.Errorf(path, "the setup does not have %s, and Tardy has to apply it to point it at the proxy", name)
	}
	replicas, _, _ := unstructured.NestedInt64(in.manifests[manifest.Setup][i].Object.Object, "spec", "replicas")
	if replicas > 1 {
		return p.Errorf(path, "it has %d replicas, and an operator is one program; give it one", replicas)
	}
	return nil
}

// programGap is what cannot be done to a pod on a real node, or to a Go function.
func programGap(p *plan.Plan, f scenario.Fault) (why string) {
	p.EachProgram(func(_, name string, program scenario.Program) {
		switch {
		case program.Run.IsZero() && f.Kubeconfig != nil && f.Kubeconfig.Program == name:
			why = "a pod has no kubeconfig to break"
		case program.Run.Func != nil && f.Pause == name:
			why = "a Go function cannot be paused; use outage"
		}
	})
	isRealPod := p.IsOnRealNode(plan.ProgramOf(f)) && f.Kill != faultkind.APIServer
	switch {
	case isRealPod && f.Kill != "" && f.Until != nil:
		return "the kubelet decides when a pod's container starts again; leave out until"
	case isRealPod && f.RotateToken != "":
		return "the kubelet decides when a pod gets a new token"
	}
	return why
}

// faultGap says why the cluster cannot carry out the fault, or is "".
func (g *gaps) faultGap(f scenario.Fault) string {
	traits := faultkind.Of(f.Kind())
	needs := traits.Needs
	if traits.Reach == faultkind.WholeCluster {
		needs |= capability.Exclusive
	}
	roles := g.plan.Roles()
	if roles[plan.ProgramOf(f)] == plan.System {
		needs |= capability.ProxiedControllers
	}
	if f.Kill == faultkind.APIServer && !slices.Contains(g.programs(g.plan), f.Kill) {
		needs |= capability.ChildProcesses
	}
	hasGate := g.can.Has(capability.RealNodes) && (f.At == "" || f.At == faultkind.Unscheduled)
	if f.Unready != nil && !hasGate {
		needs |= capability.StandInKubelet
	} else if f.Unready != nil && !g.plan.RunsPods() {
		return "Tardy leaves its pods alone unless the scenario has images or a workload"
	}
	if !g.can.Has(needs) {
		return g.can.Lacks(needs)
	}
	if roles.OnlySystem() && !g.plan.RunsPods() && !g.can.Has(capability.ProxiedControllers) {
		return "neither its controllers nor its pods are behind the proxy, so Tardy could not tell whether the fault fired; add a gate or an operator, or use the embedded cluster"
	}
	for _, ref := range f.Refs() {
		why := g.refGap(ref)
		if why != "" {
			return why
		}
	}
	return ""
}

func (g *gaps) refGap(ref faultkind.Ref) string {
	hasBackend := ref.To == faultkind.API || ref.To == faultkind.Webhook
	switch {
	case hasBackend && !g.can.Has(capability.ReachesHost):
		return g.can.Lacks(capability.ReachesHost) + ", where the backend would be taken away"
	case ref.To == faultkind.Webhook && !g.can.Has(capability.RoutesServices):
		return g.backendGap(*ref.Text, func(object.ID) bool { return false })
	case ref.To == faultkind.API && !g.can.Has(capability.RoutesServices):
		group, version, _ := strings.Cut(*ref.Text, "/")
		return g.backendGap(version+"."+group, g.takesPlaceholder)
	case ref.To == faultkind.Object && ref.ID().IsPattern() && !g.can.Has(capability.ProxiedControllers):
		return g.can.Lacks(capability.ProxiedControllers) + ", so an object has to be named without *"
	case ref.To == faultkind.Mount && !g.can.Has(capability.StandInKubelet):
		return "its kubelets are real, and decide when a mount changes"
	case ref.To == faultkind.Collection && !g.can.Has(capability.Exclusive) && !g.inOwnNamespace(*ref.Text):
		return "other people's objects would be late too; name a namespace that the setup creates"
	}
	return ""
}

// backendGap is for the Services behind a webhook or an APIService, on a cluster whose API server reaches pods directly.
func (g *gaps) backendGap(name string, needsNoOperator func(service object.ID) bool) string {
	served := map[object.ID]bool{}
	for _, operator := range g.plan.Operators {
		for _, serve := range operator.Serves {
			served[object.Services.In(serve.Service)] = true
		}
	}
	for item := range g.manifests.All() {
		for _, reference := range manifest.Named(item.Object, name) {
			switch {
			case served[reference.Service] || needsNoOperator(reference.Service):
			case !g.takesPlaceholder(reference.Service):
				return fmt.Sprintf("its API server calls the pods behind %s directly; use unready on those, which takes them out of the Service", reference.Service)
			default:
				return fmt.Sprintf("only a Service that an operator serves can lose its backend; add %s to an operator's serves", reference.Service)
			}
		}
	}
	return ""
}

// takesPlaceholder reports whether Tardy would back the Service itself, since no program in a pod does.
func (g *gaps) takesPlaceholder(service object.ID) bool {
	return !manifest.BackedServices(g.plan, g.manifests, g.catalog)[service]
}

// inOwnNamespace reports whether the objects, if any are given, are in a namespace that the setup creates.
func (in *Inputs) inOwnNamespace(objects string) bool {
	id, _ := object.ParseCollection(objects)
	return objects == "" || slices.ContainsFunc(in.manifests[manifest.Setup], func(item manifest.Item) bool {
		return item.GetKind() == object.Namespaces.Kind && item.GetName() == id.Namespace
	})
}
