package manifest

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
)

// templates holds where each resource that makes pods has their template.
var templates = map[string][]string{
	"pods":                   {},
	"deployments.apps":       {"spec", "template"},
	"replicasets.apps":       {"spec", "template"},
	"statefulsets.apps":      {"spec", "template"},
	"daemonsets.apps":        {"spec", "template"},
	"replicationcontrollers": {"spec", "template"},
	"jobs.batch":             {"spec", "template"},
	"cronjobs.batch":         {"spec", "jobTemplate", "spec", "template"},
}

// IsWorkload reports whether the object is a pod, or one of Kubernetes' own that make pods.
func IsWorkload(id object.ID) bool { return templates[id.Resource] != nil }

// Workload is such an object, and what its pods are like.
type Workload struct {
	Item
	ID  object.ID
	Pod *corev1.Pod
}

// Workloads returns those among the items, but for those that another one owns. The server reports a template that
// cannot be read.
func Workloads(items iter.Seq[Item], catalog *object.Catalog) []Workload {
	var workloads []Workload
	for item := range items {
		w := Workload{Item: item, ID: Identify(catalog, item), Pod: &corev1.Pod{}}
		isOwned := slices.ContainsFunc(item.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
			owner, _ := catalog.Owner(w.ID.Namespace, reference)
			return IsWorkload(owner)
		})
		template := object.Part(item.Object, templates[w.ID.Resource]...)
		if !IsWorkload(w.ID) || isOwned || template == nil {
			continue
		}
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(template.Object, w.Pod)
		w.Pod.Namespace = w.ID.Namespace
		workloads = append(workloads, w)
	}
	return workloads
}

// Images returns the images of the workloads' containers, each once and in order.
func Images(workloads []Workload) []string {
	var all []string
	for _, w := range workloads {
		all = append(all, images.Of(&w.Pod.Spec)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// IsSidecar reports whether an init container keeps running beside the others.
func IsSidecar(container corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// Program is a container of a workload's pods, as a program of the trial.
type Program struct {
	Name, Container string
	Role            plan.Role
	// Alias is NAME/CONTAINER for one that goes by NAME.
	Alias string
}

// Programs returns those of the pod's containers in which something runs, given the name that its workload goes by.
func Programs(p *plan.Plan, name string, spec *corev1.PodSpec) []Program {
	var programs []Program
	for i, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		if !images.Runs(p, container.Image) {
			continue
		}
		isInit := i < len(spec.InitContainers)
		added := Program{Name: name + "/" + container.Name, Container: container.Name, Role: plan.Gate}
		if IsSidecar(container) || !isInit && cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways {
			added.Role = plan.Operator
		}
		if !isInit && len(spec.Containers) == 1 {
			added.Alias = added.Name
			added.Name = name
		}
		programs = append(programs, added)
	}
	return programs
}

// Names gives each workload the name that its programs go by.
type Names struct {
	given map[object.ID]string
	taken map[string]bool
}

// NewNames returns Names in which those of the plan's own programs are already taken.
func NewNames(p *plan.Plan) *Names {
	n := &Names{given: map[object.ID]string{}, taken: map[string]bool{"kubelet": true}}
	for name := range p.Roles() {
		n.taken[name] = true
	}
	return n
}

// Has reports whether the workload has been given a name.
func (n *Names) Has(workload object.ID) bool { return n.given[workload] != "" }

// Of returns the workload's own name. If that is taken it adds the namespace, and then the resource.
func (n *Names) Of(workload object.ID) string {
	if n.given[workload] != "" {
		return n.given[workload]
	}
	name := strings.TrimSuffix(workload.Name, "-")
	for _, part := range []string{workload.Namespace, workload.Resource} {
		if n.taken[name] {
			name += "." + part
		}
	}
	n.given[workload] = name
	n.taken[name] = true
	return name
}

// IsJob reports whether the object is a Job.
func IsJob(id object.ID) bool { return id.Resource == "jobs.batch" }
