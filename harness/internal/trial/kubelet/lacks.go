package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/projection"
)

// noteUnsupported tells the user what the pod asks for and does not get.
func (w *worker) noteUnsupported() {
	lacking := lacksOf(w.pod)
	_, groups := w.groups()
	lacking.add(len(groups) > 0, fmt.Sprint("membership of the groups ", groups))
	slices.Sort(lacking)
	if len(lacking) > 0 {
		w.world.Trace.Notef("%s runs without %s, which this cluster cannot give a pod", w.observed.Workload, strings.Join(lacking, " or "))
	}
}

// lacks holds what a pod does not get, in words that follow "runs without".
type lacks []string

func (l *lacks) add(isAskedFor bool, what string) {
	if isAskedFor && !slices.Contains(*l, what) {
		*l = append(*l, what)
	}
}

func lacksOf(pod *corev1.Pod) lacks {
	var l lacks
	spec := pod.Spec
	l.add(spec.HostNetwork || spec.HostPID || spec.HostIPC, "the node's namespaces")
	l.add(spec.SecurityContext != nil && len(spec.SecurityContext.Sysctls) > 0, "its sysctls")
	l.add(ptr.Deref(spec.SetHostnameAsFQDN, false) || spec.HostnameOverride != nil, "the host name that it asks for")
	for _, v := range manifest.UsedVolumes(pod) {
		sources := projection.Of(v).Sources
		l.add(len(sources) == 0 && v.EmptyDir == nil && v.PersistentVolumeClaim == nil && v.Ephemeral == nil, "anything in the volume "+v.Name)
		for _, source := range sources {
			l.add(source.ClusterTrustBundle != nil, "the clusterTrustBundle in the volume "+v.Name)
			l.add(source.PodCertificate != nil, "the podCertificate in the volume "+v.Name)
		}
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		l.addContainer(c)
	}
	for _, c := range spec.Containers {
		l.add(c.RestartPolicy != nil, "the restart rules of "+c.Name)
	}
	for _, c := range spec.InitContainers {
		l.add(c.RestartPolicy != nil && !manifest.IsSidecar(c) || len(c.RestartPolicyRules) > 0, "the restart rules of "+c.Name)
	}
	return l
}

func (l *lacks) addContainer(c corev1.Container) {
	security := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	l.add(ptr.Deref(security.Privileged, false) || security.Capabilities != nil && len(security.Capabilities.Add) > 0, "privileges")
	l.add(c.Lifecycle != nil && c.Lifecycle.StopSignal != nil, "the stopSignal of "+c.Name)
	for name := range c.Resources.Limits {
		l.add(strings.Contains(string(name), "/"), "the device "+string(name))
	}
	for _, device := range c.VolumeDevices {
		l.add(true, "the device "+device.DevicePath)
	}
	for _, port := range c.Ports {
		l.add(port.HostPort != 0, "ports on the node")
	}
	for _, variable := range c.Env {
		l.add(variable.ValueFrom != nil && variable.ValueFrom.FileKeyRef != nil, "the variable "+variable.Name+" from a file")
	}
}
