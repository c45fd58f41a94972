package manifest

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// Source is an object that a pod takes files or variables from.
type Source struct {
	Object object.ID
	// Keys are those that it must have.
	Keys []string
}

// IsIn reports whether the object, which may be nil, exists and has the keys.
func (s Source) IsIn(o *object.Object) bool {
	if o == nil || len(s.Keys) == 0 {
		return o != nil
	}
	files := object.Files(o)
	return !slices.ContainsFunc(s.Keys, func(key string) bool {
		_, has := files[key]
		return !has
	})
}

type sources struct {
	namespace          string
	required, optional []Source
}

func (s *sources) add(r object.Resource, name string, optional *bool, keys ...string) {
	source := Source{Object: r.ID(s.namespace, name), Keys: keys}
	if ptr.Deref(optional, false) {
		s.optional = append(s.optional, source)
	} else {
		s.required = append(s.required, source)
	}
}

// Required returns the sources without which the pod's containers cannot all start.
func Required(pod *corev1.Pod) []Source {
	required, _ := VolumeSources(pod.Namespace, UsedVolumes(pod)...)
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		needed, _ := EnvironmentSources(pod.Namespace, container)
		required = append(required, needed...)
	}
	return required
}

// VolumeSources returns what the volumes are made of.
func VolumeSources(namespace string, volumes ...corev1.Volume) (required, optional []Source) {
	s := &sources{namespace: namespace}
	for _, volume := range volumes {
		s.addVolume(volume)
	}
	return s.required, s.optional
}

// EnvironmentSources returns what a container's environment is made of.
func EnvironmentSources(namespace string, container corev1.Container) (required, optional []Source) {
	s := &sources{namespace: namespace}
	s.addEnvironment(container)
	return s.required, s.optional
}

// UsedVolumes returns the volumes that a container mounts. The kubelet passes over the others.
func UsedVolumes(pod *corev1.Pod) []corev1.Volume {
	used := map[string]bool{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			used[mount.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(volume corev1.Volume) bool { return !used[volume.Name] })
}

func keysOf(items []corev1.KeyToPath) []string {
	var keys []string
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}

func (s *sources) addVolume(volume corev1.Volume) {
	switch {
	case volume.Secret != nil:
		s.add(object.Secrets, volume.Secret.SecretName, volume.Secret.Optional, keysOf(volume.Secret.Items)...)
	case volume.ConfigMap != nil:
		s.add(object.ConfigMaps, volume.ConfigMap.Name, volume.ConfigMap.Optional, keysOf(volume.ConfigMap.Items)...)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				s.add(object.Secrets, source.Secret.Name, source.Secret.Optional, keysOf(source.Secret.Items)...)
			} else if source.ConfigMap != nil {
				s.add(object.ConfigMaps, source.ConfigMap.Name, source.ConfigMap.Optional, keysOf(source.ConfigMap.Items)...)
			}
		}
	}
}

func (s *sources) addEnvironment(container corev1.Container) {
	for _, source := range container.EnvFrom {
		if source.SecretRef != nil {
			s.add(object.Secrets, source.SecretRef.Name, source.SecretRef.Optional)
		} else if source.ConfigMapRef != nil {
			s.add(object.ConfigMaps, source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
		}
	}
	for _, variable := range container.Env {
		from := variable.ValueFrom
		switch {
		case from == nil:
		case from.SecretKeyRef != nil:
			s.add(object.Secrets, from.SecretKeyRef.Name, from.SecretKeyRef.Optional, from.SecretKeyRef.Key)
		case from.ConfigMapKeyRef != nil:
			s.add(object.ConfigMaps, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, from.ConfigMapKeyRef.Key)
		}
	}
}

// Mounts returns the pod's volumes that are Secrets or ConfigMaps, each at the volume's name.
func Mounts(pod *corev1.Pod) []scenario.Mount {
	var mounts []scenario.Mount
	for _, volume := range pod.Spec.Volumes {
		secret := volume.Secret
		if secret != nil {
			mounts = append(mounts, scenario.Mount{Secret: pod.Namespace + "/" + secret.SecretName, At: volume.Name, Optional: ptr.Deref(secret.Optional, false)})
		}
		config := volume.ConfigMap
		if config != nil {
			mounts = append(mounts, scenario.Mount{ConfigMap: pod.Namespace + "/" + config.Name, At: volume.Name, Optional: ptr.Deref(config.Optional, false)})
		}
	}
	return mounts
}

// PortOf returns the number of a port that may be given by its name in one of the containers, or 0.
func PortOf(port intstr.IntOrString, containers ...corev1.Container) uint16 {
	for _, container := range containers {
		for _, declared := range container.Ports {
			if port.Type == intstr.String && declared.Name == port.StrVal {
				return uint16(declared.ContainerPort)
			}
		}
	}
	return uint16(port.IntValue())
}

// variableReference matches $(NAME), and the $$ that escapes one.
var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// ExpandVariables does as the kubelet does, and so leaves a reference to an unknown variable as it is.
func ExpandVariables(text string, values map[string]string) string {
	return variableReference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		value, known := values[found[2:len(found)-1]]
		if !known {
			return found
		}
		return value
	})
}
