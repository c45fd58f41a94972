package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

var workloadResources = []string{"deployments.apps", "statefulsets.apps", "daemonsets.apps", object.Pods.Key()}

// CheckGaps refuses what the plan's type of cluster cannot carry out. docs/clusters.md has the table.
func (in *Inputs) CheckGaps(p *plan.Plan) error {
	var problems []error
	refuse := func(path, why string) {
		if why != "" {
			problems = append(problems, p.Errorf(path, "the %s cluster cannot do this: %s", p.Cluster.Type, why))
		}
	}
	for i, operator := range p.Operators {
		path := plan.Index("operators", i)
		if p.Cluster.Type == scenario.Existing && len(operator.Serves) > 0 {
			refuse(path+".serves", "its API server cannot reach this machine")
		}
		if operator.Workload != "" && p.Cluster.Type != scenario.KindCluster {
			refuse(path+".workload", "only kind runs operators as pods; use --cluster kind")
		} else if operator.Workload != "" {
			problems = append(problems, in.checkWorkload(p, path+".workload", operator.Workload))
		}
	}
	for i, f := range p.Faults {
		path := plan.Index("faults", i) + "." + f.Kind()
		if why := programGap(p, f); why != "" {
			problems = append(problems, p.Errorf(path, "%s", why))
		} else if p.Cluster.Type != scenario.Embedded {
			refuse(path, in.faultGap(p, f))
		}
	}
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Patch != nil && p.Cluster.Type == scenario.Existing && !in.inOwnNamespace(step.Patch.Objects) {
			refuse(path+".patch.objects", "other people's objects would be changed too; name a namespace that the setup creates")
		}
	})
	if p.Cluster.Type != scenario.Embedded {
		if !*p.Cluster.Kubelet {
			refuse("cluster.kubelet", "its kubelets are real")
		}
		if c := *p.Cluster.Controllers; len(c) == 0 || slices.ContainsFunc(c, func(name string) bool { return strings.HasPrefix(name, "-") }) {
			refuse("cluster.controllers", "it runs all of its controllers")
		}
		p.EachRequest(func(path string, request *scenario.Request) {
			if request.Program == scenario.ControllerManager {
				refuse(path, unproxied)
			}
		})
	}
	return errors.Join(problems...)
}

const unproxied = "its controller manager is not behind the proxy"

func (in *Inputs) checkWorkload(p *plan.Plan, path, name string) error {
	i := manifest.Index(in.manifests[manifest.Setup], in.catalog, name)
	if resource, _, _ := strings.Cut(name, "/"); !slices.Contains(workloadResources, resource) {
		return p.Errorf(path, "a workload is a Deployment, a StatefulSet, a DaemonSet or a Pod")
	} else if i < 0 {
		return p.Errorf(path, "the setup does not have %s, and Tardy has to apply it to point it at the proxy", name)
	}
	if replicas, _, _ := unstructured.NestedInt64(in.manifests[manifest.Setup][i].Object.Object, "spec", "replicas"); replicas > 1 {
		return p.Errorf(path, "it has %d replicas, and an operator is one program; give it one", replicas)
	}
	return nil
}

// programGap is what cannot be done to a pod or to a Go function, on any cluster.
func programGap(p *plan.Plan, f scenario.Fault) (why string) {
	p.EachProgram(func(_, name string, program scenario.Program) {
		switch pod := program.Run.IsZero(); {
		case pod && f.Kill == name && f.Until != nil:
			why = "the kubelet decides when a pod's container starts again; leave out until"
		case pod && f.Kubeconfig != nil && f.Kubeconfig.Program == name:
			why = "a pod has no kubeconfig to break"
		case program.Run.Func != nil && f.Pause == name:
			why = "a Go function cannot be paused; use outage"
		}
	})
	return why
}

func (in *Inputs) faultGap(p *plan.Plan, f scenario.Fault) string {
	aggregated := f.Unserved != "" && !strings.HasPrefix(f.Unserved, "crd/")
	switch watches := cmp.Or(f.Stale, f.Expire, &scenario.Watches{}); {
	case f.Unready != nil:
		return "its kubelets are real, and decide when a pod is Ready"
	case cmp.Or(f.Outage, f.Kill, f.Pause, watches.Program) == scenario.ControllerManager, p.Counts(scenario.ControllerManager, ""):
		return unproxied
	case p.Cluster.Type == scenario.Existing && (aggregated || f.WebhookDown != ""):
		return "its API server cannot reach this machine, where the backend would be taken away"
	case p.Cluster.Type == scenario.Existing && f.Late != nil && !in.inOwnNamespace(f.Late.Objects):
		return "other people's objects would be late too; name a namespace that the setup creates"
	}
	group, version, _ := strings.Cut(f.Unserved, "/")
	for item := range in.manifests.All() {
		for _, reference := range manifest.Named(item.Object, cmp.Or(f.WebhookDown, version+"."+group)) {
			if !aggregated && !slices.ContainsFunc(p.Operators, func(o scenario.Operator) bool {
				return slices.ContainsFunc(o.Serves, func(s scenario.Serve) bool { return object.Services.In(s.Service) == reference.Service })
			}) {
				return fmt.Sprintf("only a Service that an operator serves can lose its backend; add %s to an operator's serves", reference.Service)
			}
		}
	}
	return ""
}

// inOwnNamespace reports whether the objects, if any are given, are in a namespace that the setup creates.
func (in *Inputs) inOwnNamespace(objects string) bool {
	id, _ := object.ParseCollection(objects)
	return objects == "" || slices.ContainsFunc(in.manifests[manifest.Setup], func(item manifest.Item) bool {
		return item.GetKind() == object.Namespaces.Kind && item.GetName() == id.Namespace
	})
}
