package kubelet

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// What the node and each container are said to use. True figures would differ between runs, and so would an autoscaler's choices.
const (
	nodeCores, nodeBytes           = 0.1, 1 << 30
	containerCores, containerBytes = 0.001, 16 << 20
)

// writeUsage answers /metrics/resource, in Prometheus' text format. The names in its labels are DNS names, and need no escaping.
func (k *Kubelet) writeUsage(response http.ResponseWriter, _ *http.Request) {
	now := k.world.Clock.Wall()
	sample := func(series string, value float64) {
		fmt.Fprintf(response, "%s %g %d\n", series, value, now.UnixMilli())
	}
	response.Header().Set("Content-Type", "text/plain; version=0.0.4")
	sample("node_cpu_usage_seconds_total", nodeCores*(time.Minute+k.world.Clock.Now()).Seconds()) // it was up before the trial
	sample("node_memory_working_set_bytes", nodeBytes)
	for _, o := range k.world.Mirror.List(object.Pods.ID("", "")) {
		pod := object.As[corev1.Pod](o)
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.State.Running == nil {
				continue
			}
			began := status.State.Running.StartedAt.Time
			labels := fmt.Sprintf("{container=%q,namespace=%q,pod=%q}", status.Name, pod.Namespace, pod.Name)
			sample("container_cpu_usage_seconds_total"+labels, containerCores*now.Sub(began).Seconds())
			sample("container_memory_working_set_bytes"+labels, containerBytes)
			sample("container_start_time_seconds"+labels, float64(began.Unix()))
		}
	}
}
