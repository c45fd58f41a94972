package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

const (
	kubebuilderConfig  = "config/default"
	kubebuilderSamples = "config/samples"
)

// manager is the Deployment of a kubebuilder project, on its way to being a local process, for a machine that
// cannot run pods.
type manager struct {
	*draft
	items     []manifest.Item
	namespace string
	pod       corev1.PodTemplateSpec
	container corev1.Container
	inCluster bool
	// ports holds the name of the ${port:NAME} that takes the place of each of the container's.
	ports map[string]string
}

func (d *draft) kubebuilder() (err error) {
	m := &manager{draft: d, inCluster: container.CanMount() == nil, ports: map[string]string{}}
	m.items, err = d.objects(kubebuilderConfig)
	if err != nil {
		return errors.Join(err, input.Errorf("a new project needs make manifests first"))
	}
	name := ""
	for _, item := range m.items {
		var deployment appsv1.Deployment
		if item.GetKind() != "Deployment" || runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object.Object, &deployment) != nil {
			continue
		}
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if container.Name == "manager" {
				name = deployment.Name
				m.namespace = cmp.Or(deployment.Namespace, "default")
				m.pod = deployment.Spec.Template
				m.container = container
			}
		}
	}
	if name == "" {
		return input.Position{File: kubebuilderConfig}.Errorf("it has no Deployment with a container named manager")
	}
	d.advice = append(d.advice, "Build the manager, now and after each change: make build")
	d.line("\n# What is there before the manager starts. Add the ConfigMaps and Secrets that it needs, and explore makes them late.")
	d.line("setup:\n  - %s\n\noperators:\n  - name: manager", kubebuilderConfig)
	d.line("    # It runs as a local process, in place of this:\n    replaces: %s", quote("deployments/"+m.namespace+"/"+name))
	mounts := m.mounts()
	m.command(mounts)
	m.environment()
	d.line("    serviceAccount: %s", quote(m.namespace+"/"+cmp.Or(m.pod.Spec.ServiceAccountName, "default")))
	m.files(mounts)
	m.serves(mounts)
	d.line("    ready: {log: Starting workers}")
	d.samples()
	return nil
}

// mounts returns the container's Secrets and ConfigMaps, each at its path there.
func (m *manager) mounts() []scenario.Mount {
	var mounts []scenario.Mount
	for _, volume := range manifest.Mounts(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace}, Spec: m.pod.Spec}) {
		for _, mounted := range m.container.VolumeMounts {
			at := volume
			if mounted.Name == volume.At && mounted.SubPath == "" {
				at.At = path.Clean(mounted.MountPath)
				mounts = append(mounts, at)
			} else if mounted.Name == volume.At {
				m.advice = append(m.advice, "The mount at "+mounted.MountPath+" has a subPath, and is left out.")
			}
		}
	}
	return mounts
}

var portArgument = regexp.MustCompile(`^(--([a-z]+)[a-z-]*-(address|addr|port)=)(?:[\d.]*:)?([1-9]\d*)$`)

// command gives each port that an argument sets a free one on loopback, so that trials can run side by side.
func (m *manager) command(mounts []scenario.Mount) {
	arguments := slices.Concat(m.container.Command[min(1, len(m.container.Command)):], m.container.Args)
	m.line("    run:\n      - ./bin/manager")
	values := m.values()
	for _, argument := range arguments {
		argument = m.expand(argument, values)
		match := portArgument.FindStringSubmatch(argument)
		if match != nil {
			m.ports[match[4]] = "${port:" + match[2] + "}"
			argument = match[1] + "127.0.0.1:" + m.ports[match[4]]
			if match[3] == "port" {
				argument = match[1] + m.ports[match[4]]
			}
		}
		if !m.inCluster && strings.HasPrefix(argument, "--leader-elect") {
			argument = "--leader-elect=false"
		}
		for _, mount := range mounts {
			if !m.inCluster {
				argument = strings.Replace(argument, "="+mount.At, "=${mounts}"+mount.At, 1)
			}
		}
		m.line("      - %s", quote(argument))
	}
}

// values returns the variables whose values are known without a cluster.
func (m *manager) values() map[string]string {
	fields := map[string]string{"metadata.namespace": m.namespace, "metadata.name": "manager", "spec.serviceAccountName": m.pod.Spec.ServiceAccountName}
	values := map[string]string{}
	for _, variable := range m.container.Env {
		from := variable.ValueFrom
		if from == nil {
			values[variable.Name] = manifest.ExpandVariables(variable.Value, values)
		} else if from.FieldRef != nil && fields[from.FieldRef.FieldPath] != "" {
			values[variable.Name] = fields[from.FieldRef.FieldPath]
		}
	}
	return values
}

func (m *manager) expand(argument string, values map[string]string) string {
	expanded := manifest.ExpandVariables(argument, values)
	if strings.Contains(expanded, "$(") {
		m.advice = append(m.advice, "Write the value into the argument "+expanded+": nothing here expands it.")
	}
	return expanded
}

func (m *manager) environment() {
	values := m.values()
	heading := "    env:\n"
	for _, variable := range m.container.Env {
		value, isKnown := values[variable.Name]
		if !isKnown {
			m.advice = append(m.advice, "Give "+variable.Name+" a value under env: the Deployment takes it from another object.")
			continue
		}
		m.line("%s      %q: %q", heading, variable.Name, value)
		heading = ""
	}
	if len(m.container.EnvFrom) > 0 {
		m.advice = append(m.advice, "Add under env the variables that the Deployment takes by envFrom.")
	}
	for _, volume := range m.pod.Spec.Volumes {
		picksKeys := volume.Secret != nil && len(volume.Secret.Items) > 0 || volume.ConfigMap != nil && len(volume.ConfigMap.Items) > 0
		if volume.Projected != nil || volume.DownwardAPI != nil {
			m.advice = append(m.advice, "The volume "+volume.Name+" is projected, and is left out.")
		} else if picksKeys {
			m.advice = append(m.advice, "The volume "+volume.Name+" has items, and is mounted with all its keys under their own names.")
		}
	}
}

func (m *manager) files(mounts []scenario.Mount) {
	if m.inCluster {
		m.line("    # Its service account's files and its mounts are where a pod has them.\n    inCluster: true")
	} else {
		m.advice = append(m.advice, fmt.Sprintf("The manager cannot have its files where a pod would, because %v. So it gets --leader-elect=false; "+
			"to keep leader election, set LeaderElectionNamespace to %q in its options.", container.CanMount(), m.namespace))
	}
	heading := "    mounts:\n"
	for _, mount := range mounts {
		key := "secret"
		at := mount.At
		if mount.ConfigMap != "" {
			key = "configMap"
		}
		if !m.inCluster {
			at = strings.TrimPrefix(at, "/")
			m.advice = append(m.advice, fmt.Sprintf("What it would read in %s is in ${mounts}%[1]s; a flag has to say so, such as --webhook-cert-path.", mount.At))
		}
		m.line("%s      - {%s: %s, at: %s%s}", heading, key, quote(mount.Secret+mount.ConfigMap), quote(at), map[bool]string{true: ", optional: true"}[mount.Optional])
		heading = ""
	}
}

// serves lists the Services that webhooks call and that select the manager's pod.
func (m *manager) serves(mounts []scenario.Mount) {
	called := map[object.ID]bool{}
	for _, item := range m.items {
		for _, reference := range manifest.References(item.Object) {
			called[reference.Service] = true
		}
	}
	secret := ""
	for _, mount := range mounts {
		if mount.Secret != "" && (secret == "" || strings.Contains(mount.At+mount.Secret, "webhook")) {
			secret = ", secret: " + quote(mount.Secret)
		}
	}
	heading := "    # Tardy routes the webhooks' Service here, and issues its certificate.\n    serves:\n"
	for _, item := range m.items {
		var service corev1.Service
		if item.GetKind() != object.Services.Kind || runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object.Object, &service) != nil ||
			!called[object.Services.ID(service.Namespace, service.Name)] || len(service.Spec.Ports) == 0 ||
			!labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(m.pod.Labels)) {
			continue
		}
		port := service.Spec.Ports[0].TargetPort.String()
		for _, named := range m.container.Ports {
			if named.Name == port {
				port = fmt.Sprint(named.ContainerPort)
			}
		}
		if m.ports[port] == "" {
			m.advice = append(m.advice, "No flag sets the webhook's port "+port+", so trials run one at a time.")
		}
		m.line("%s      - {service: %s, port: %q%s}", heading, quote(service.Namespace+"/"+service.Name), cmp.Or(m.ports[port], port), secret)
		heading = ""
	}
}
