package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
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
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, Count: 1, FirstTimestamp: w.world.Timestamp(), LastTimestamp: w.world.Timestamp(),
		Source: corev1.EventSource{Component: world.Kubelet, Host: cluster.NodeName},
	}
	w.world.Go(func(ctx context.Context) error {
		// The kubelet too drops one that the server refuses, as it does in a namespace that is being deleted.
		_, _ = w.world.Client.Core.Events(w.id.Namespace).Create(ctx, event, metav1.CreateOptions{})
		return nil
	})
}
