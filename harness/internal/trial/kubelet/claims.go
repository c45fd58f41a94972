package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// bindClaims reports each claim as bound and as large as it asks to be, since installers wait for that. Its volume is a
// folder of the trial.
func (k *Kubelet) bindClaims(ctx context.Context) error {
	changes := k.world.Changes(object.Claims)
	for {
		select {
		case <-changes:
		case <-ctx.Done():
			return nil
		}
		for _, o := range k.world.Mirror.List(object.Claims.ID("", "")) {
			claim := object.As[corev1.PersistentVolumeClaim](o)
			hasGrown := claim.Status.Capacity != nil && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0
			if claim.Status.Phase == corev1.ClaimBound && !hasGrown {
				continue
			}
			claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests}
			_, err := k.world.Client.Core.PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
			if cluster.IgnoreMissing(err) != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
				id := object.Claims.ID(claim.Namespace, claim.Name)
				k.world.Refused(id, "bind "+id.String(), err)
			}
		}
	}
}
