package pod

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/plan/images"
)

// lacking returns the pod's mapped images that this trial has not given to the nodes.
func (n *RealNodes) lacking(spec *corev1.PodSpec) []string {
	return slices.DeleteFunc(images.Of(spec), func(name string) bool {
		_, isProvided := n.provided.Load(name)
		return isProvided || images.Match(n.world.Plan.Images, name) == ""
	})
}

// provide gives images to the nodes. Most are there from before the trial, and the rest are named only by a program.
func (n *RealNodes) provide(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	defer n.world.Meter.Stall()()
	for _, name := range names {
		packed, err := n.images.Load(ctx, n.world.Plan, name)
		if err == nil {
			err = n.world.Access.Nodes.Provide(ctx, name, packed)
		}
		if err != nil {
			return err
		}
		n.provided.Store(name, true)
	}
	return nil
}
