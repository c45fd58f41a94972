package manifest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// Required returns the Secrets and ConfigMaps without which the pod's containers do not start.
func Required(pod *corev1.Pod) []object.ID {
	var ids []object.ID
	add := func(r object.Resource, name string, optional *bool) {
		if optional == nil || !*optional {
			ids = append(ids, r.ID(pod.Namespace, name))
		}
	}
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.Secret != nil:
			add(object.Secrets, volume.Secret.SecretName, volume.Secret.Optional)
		case volume.ConfigMap != nil:
			add(object.ConfigMaps, volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					add(object.Secrets, source.Secret.Name, source.Secret.Optional)
				} else if source.ConfigMap != nil {
					add(object.ConfigMaps, source.ConfigMap.Name, source.ConfigMap.Optional)
				}
			}
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				add(object.Secrets, source.SecretRef.Name, source.SecretRef.Optional)
			} else if source.ConfigMapRef != nil {
				add(object.ConfigMaps, source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				add(object.Secrets, from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			} else if from != nil && from.ConfigMapKeyRef != nil {
				add(object.ConfigMaps, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			}
		}
	}
	return ids
}

// Mounts returns the pod's volumes that are Secrets or ConfigMaps, each at the volume's name.
func Mounts(pod *corev1.Pod) []scenario.Mount {
	var mounts []scenario.Mount
	for _, volume := range pod.Spec.Volumes {
		if secret := volume.Secret; secret != nil {
			mounts = append(mounts, scenario.Mount{Secret: pod.Namespace + "/" + secret.SecretName, At: volume.Name, Optional: ptr.Deref(secret.Optional, false)})
		} else if config := volume.ConfigMap; config != nil {
			mounts = append(mounts, scenario.Mount{ConfigMap: pod.Namespace + "/" + config.Name, At: volume.Name, Optional: ptr.Deref(config.Optional, false)})
		}
	}
	return mounts
}
