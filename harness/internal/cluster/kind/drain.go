package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kindexec "sigs.k8s.io/kind/pkg/exec"
)

// The kubelet keeps a folder named by a pod's UID until it has stopped the pod and unmounted its volumes.
const podFolders = "/var/lib/kubelet/pods"

// stopPods takes UIDs. It kills their containers, so that no grace period is waited for.
const stopPods = `
for uid; do
  for id in $(ctr --namespace=k8s.io containers list --quiet "labels.\"io.kubernetes.pod.uid\"==\"$uid\",labels.\"io.cri-containerd.kind\"==container"); do
    ctr --namespace=k8s.io tasks kill --signal=SIGKILL "$id"
  done
done
for uid; do
  while [ -e "` + podFolders + `/$uid" ]; do sleep 0.5; done
done`

// drain returns once the nodes have let go of the pods that the server no longer has. Until then those would hold
// their ports, use the CPU and cause Events in the next trial.
func (c *Cluster) drain(ctx context.Context) error {
	for _, node := range c.nodes {
		uids, err := kindexec.OutputLines(node.CommandContext(ctx, "ls", podFolders))
		if err != nil {
			return fmt.Errorf("listing the pods of the node %s: %w", node, withOutput(err))
		}
		pods, err := c.API.Core.Pods("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		gone := slices.DeleteFunc(uids, func(uid string) bool {
			static := !strings.Contains(uid, "-") // such a pod's UID is a hash
			return static || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return string(pod.UID) == uid })
		})
		if len(gone) == 0 {
			continue
		}
		err = node.CommandContext(ctx, "sh", append([]string{"-c", stopPods, "sh"}, gone...)...).Run()
		if err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return fmt.Errorf("waiting for the node %s to stop the pods of the trial before, with the UIDs %s: %w", node, strings.Join(gone, ", "), withOutput(err))
		}
	}
	return nil
}
