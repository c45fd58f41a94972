package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
)

// field returns a field of the pod, as the downward API gives it.
func (w *worker) field(pod *corev1.Pod, fieldPath string) string {
	name, key, hasKey := strings.Cut(strings.TrimSuffix(fieldPath, "']"), "['")
	pairs, isMap := map[string]map[string]string{"metadata.labels": pod.Labels, "metadata.annotations": pod.Annotations}[name]
	switch {
	case hasKey:
		return pairs[key]
	case isMap:
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			lines = append(lines, fmt.Sprintf("%s=%q", key, pairs[key]))
		}
		return strings.Join(lines, "\n")
	case strings.HasPrefix(name, "status.podIP"):
		return w.sandbox.Address.String() // only a variable may ask for it, and so the pod has one
	case strings.HasPrefix(name, "status.hostIP"):
		return cluster.PlaceholderIP
	}
	return map[string]string{
		"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "metadata.uid": string(pod.UID),
		"spec.nodeName": pod.Spec.NodeName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
	}[name]
}

// resource returns a request or a limit of a container, in the selector's units and rounded up.
func (w *worker) resource(own string, selector *corev1.ResourceFieldSelector) string {
	var resources corev1.ResourceRequirements
	for _, m := range w.members {
		if m.spec.Name == cmp.Or(selector.ContainerName, own) {
			resources = m.spec.Resources
		}
	}
	side, text, _ := strings.Cut(selector.Resource, ".")
	name := corev1.ResourceName(text)
	amount := resources.Requests[name]
	if side == "limits" {
		amount = resources.Limits[name]
		if amount.IsZero() {
			amount = cluster.Allocatable()[name]
		}
	}
	unit := cmp.Or(selector.Divisor.MilliValue(), 1000)
	return strconv.FormatInt((amount.MilliValue()+unit-1)/unit, 10)
}

func (w *worker) downwardFile(item corev1.DownwardAPIVolumeFile) string {
	if item.ResourceFieldRef != nil {
		return w.resource("", item.ResourceFieldRef)
	}
	current := w.world.Mirror.Get(w.id)
	pod := *w.pod
	if current != nil && current.GetUID() == pod.UID {
		pod.Labels = current.GetLabels()
		pod.Annotations = current.GetAnnotations()
	}
	return w.field(&pod, item.FieldRef.FieldPath)
}
