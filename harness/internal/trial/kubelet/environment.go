package kubelet

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/projection"
)

// environment holds a container's variables by their names.
type environment map[string]string

func (e environment) expand(text string) string { return manifest.ExpandVariables(text, e) }

func (e environment) expandAll(words []string) []string {
	var expanded []string
	for _, word := range words {
		expanded = append(expanded, e.expand(word))
	}
	return expanded
}

// environment returns the variables that the kubelet sets: service links, then envFrom, then env.
func (m *member) environment() environment {
	w := m.worker
	env := m.serviceLinks()
	for _, from := range m.spec.EnvFrom {
		var id object.ID
		if from.SecretRef != nil {
			id = object.Secrets.ID(w.id.Namespace, from.SecretRef.Name)
		} else if from.ConfigMapRef != nil {
			id = object.ConfigMaps.ID(w.id.Namespace, from.ConfigMapRef.Name)
		}
		for key, value := range object.Files(projection.Source(w.world, id)) {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range m.spec.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = env.expand(variable.Value)
			continue
		}
		value, found := m.valueOf(variable.ValueFrom)
		if found {
			env[variable.Name] = value
		}
	}
	return env
}

// writtenVariables returns those that the kubelet fills into a probe's command, where one with valueFrom is empty.
func writtenVariables(container corev1.Container) environment {
	env := environment{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	return env
}

func (m *member) valueOf(from *corev1.EnvVarSource) (value string, found bool) {
	w := m.worker
	var content []byte
	switch {
	case from.FieldRef != nil:
		return w.field(w.observed.Latest(), from.FieldRef.FieldPath), true
	case from.ResourceFieldRef != nil:
		return w.resource(m.spec.Name, from.ResourceFieldRef), true
	case from.SecretKeyRef != nil:
		content, found = object.Files(projection.Source(w.world, object.Secrets.ID(w.id.Namespace, from.SecretKeyRef.Name)))[from.SecretKeyRef.Key]
	case from.ConfigMapKeyRef != nil:
		content, found = object.Files(projection.Source(w.world, object.ConfigMaps.ID(w.id.Namespace, from.ConfigMapKeyRef.Name)))[from.ConfigMapKeyRef.Key]
	}
	return string(content), found
}

func (m *member) serviceLinks() environment {
	w := m.worker
	env := environment{}
	if ptr.Deref(w.pod.Spec.EnableServiceLinks, true) {
		for _, o := range w.world.Mirror.List(object.Services.ID(w.id.Namespace, "")) {
			env.link(o.GetName(), object.As[corev1.Service](o).Spec)
		}
	}
	api := corev1.ServicePort{Name: "https", Port: int32(m.apiPort), Protocol: corev1.ProtocolTCP}
	env.link("kubernetes", corev1.ServiceSpec{ClusterIP: cluster.ServiceIP, Ports: []corev1.ServicePort{api}})
	return env
}

func variableName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// link adds Kubernetes' variables for a Service, and those that imitate Docker's links.
func (e environment) link(name string, service corev1.ServiceSpec) {
	host := service.ClusterIP
	if host == "" || host == corev1.ClusterIPNone {
		return
	}
	name = variableName(name)
	e[name+"_SERVICE_HOST"] = host
	// The first port comes last, since it has the variables that name no port.
	for _, port := range slices.Backward(service.Ports) {
		number := strconv.Itoa(int(port.Port))
		protocol := strings.ToLower(string(port.Protocol))
		address := protocol + "://" + net.JoinHostPort(host, number)
		e[name+"_SERVICE_PORT"] = number
		e[name+"_PORT"] = address
		if port.Name != "" {
			e[name+"_SERVICE_PORT_"+variableName(port.Name)] = number
		}
		prefix := fmt.Sprintf("%s_PORT_%s_%s", name, number, port.Protocol)
		e[prefix] = address
		e[prefix+"_PROTO"] = protocol
		e[prefix+"_PORT"] = number
		e[prefix+"_ADDR"] = host
	}
}
