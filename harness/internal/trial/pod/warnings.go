package pod

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// warn creates a Warning Event about the pod, once for each message.
func (w *worker) warn(reason, message string) {
	w.mutex.Lock()
	isNew := !w.warned[message]
	w.warned[message] = true
	w.mutex.Unlock()
	if !isNew {
		return
	}
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: w.id.Name + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: object.Pods.Kind, Namespace: w.id.Namespace, Name: w.id.Name, UID: w.pod.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, Count: 1, FirstTimestamp: w.World.Timestamp(), LastTimestamp: w.World.Timestamp(),
		Source: corev1.EventSource{Component: world.Kubelet, Host: cluster.NodeName},
	}
	w.World.Go(func(ctx context.Context) error {
		// The kubelet too drops one that the server refuses, as it does in a namespace that is being deleted.
		_, _ = w.World.Client.Core.Events(w.id.Namespace).Create(ctx, event, metav1.CreateOptions{})
		return nil
	})
}

// noteUnsupported tells the user what the pod asks for and does not get.
func (w *worker) noteUnsupported() {
	spec := w.pod.Spec
	lacks := map[string]bool{"the node's namespaces": spec.HostNetwork || spec.HostPID || spec.HostIPC}
	for _, v := range manifest.UsedVolumes(w.pod) {
		isMade := len(projectionOf(v).Sources) > 0 || v.EmptyDir != nil || v.PersistentVolumeClaim != nil || v.Ephemeral != nil
		lacks["anything in the volume "+v.Name] = !isMade
	}
	for _, m := range w.members {
		security := cmp.Or(m.spec.SecurityContext, &corev1.SecurityContext{})
		if ptr.Deref(security.Privileged, false) || security.Capabilities != nil && len(security.Capabilities.Add) > 0 {
			lacks["privileges"] = true
		}
		for name := range m.spec.Resources.Limits {
			lacks["the device "+string(name)] = strings.Contains(string(name), "/")
		}
	}
	maps.DeleteFunc(lacks, func(_ string, lacking bool) bool { return !lacking })
	if len(lacks) > 0 {
		w.World.Trace.Notef("%s runs without %s, which this cluster cannot give a pod", w.workload(), strings.Join(slices.Sorted(maps.Keys(lacks)), " or "))
	}
}
