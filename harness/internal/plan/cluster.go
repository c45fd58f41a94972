package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// DefaultKubernetes is pinned, so that every source of binaries gives the same server.
const DefaultKubernetes = "1.34.3"

// RootCA is the ConfigMap that the controller manager publishes in every namespace.
const RootCA = "kube-root-ca.crt"

const oldestMinor = 24

// patches pins each minor version to a release of which kind has an image or conda-forge a build, so that a plan does not depend on the day.
var patches = map[int]int{24: 3, 25: 3, 29: 4, 30: 3, 31: 4, 32: 3, 33: 4, 34: 3, 35: 8, 36: 4, 37: 0}

var versionForm = regexp.MustCompile(`^v?1\.(\d{1,3})(\.\d{1,3})?$`)

// Kubernetes returns the full version that a possibly empty or partial one stands for.
func Kubernetes(version string) (string, error) {
	if version == "" {
		return DefaultKubernetes, nil
	}
	match := versionForm.FindStringSubmatch(version)
	if match == nil {
		return "", fmt.Errorf("%q is not a Kubernetes version; write one like 1.34 or %s", version, DefaultKubernetes)
	}
	minor, _ := strconv.Atoi(match[1])
	if minor < oldestMinor {
		return "", fmt.Errorf("version %s is too old; the oldest that Tardy starts is 1.%d", version, oldestMinor)
	}
	if match[2] == "" {
		return fmt.Sprintf("1.%d.%d", minor, patches[minor]), nil
	}
	return "1." + match[1] + match[2], nil
}

// defaultControllers are those that work without real nodes, by the names that every supported version takes.
func defaultControllers() []string {
	return []string{
		"clusterrole-aggregation", "cronjob", "daemonset", "deployment", "endpoint", "endpointslice", "garbagecollector",
		"job", "namespace", "pv-protection", "pvc-protection", "replicaset", "resourcequota", "root-ca-cert-publisher",
		"serviceaccount", "serviceaccount-token", "statefulset",
	}
}

// NamespaceDefaults returns the objects that the plan's controllers put into every namespace.
func (p *Plan) NamespaceDefaults(namespace string) []object.ID {
	var ids []object.ID
	if p.runs("root-ca-cert-publisher", "root-ca-certificate-publisher-controller") {
		ids = append(ids, object.ConfigMaps.ID(namespace, RootCA))
	}
	if p.runs("serviceaccount", "serviceaccount-controller") {
		ids = append(ids, object.ServiceAccounts.ID(namespace, "default"))
	}
	return ids
}

// CollectsGarbage reports whether the garbage collector runs.
func (p *Plan) CollectsGarbage() bool {
	return p.runs("garbagecollector", "garbage-collector-controller")
}

// runs reports whether the controller with either of the names is on.
func (p *Plan) runs(older, newer string) bool {
	listed := func(names ...string) bool {
		return slices.ContainsFunc(*p.Cluster.Controllers, func(name string) bool { return slices.Contains(names, name) })
	}
	return listed(older, newer, "*") && !listed("-"+older, "-"+newer)
}

// Can reports whether the plan's type of cluster has the capabilities.
func (p *Plan) Can(wanted capability.Set) bool { return capability.Of(p.Cluster.Type).Has(wanted) }

// NodeConfig returns the path of the kind config, or "" if there is none or the cluster has no use for it.
func (p *Plan) NodeConfig() string {
	if p.Cluster.Config == "" || !p.Can(capability.RealNodes) {
		return ""
	}
	return p.Path(p.Cluster.Config)
}

// RunsPods reports whether the containers of pods are programs, as they are once a plan says what runs in any.
func (p *Plan) RunsPods() bool {
	return len(p.Images) > 0 || slices.ContainsFunc(p.Operators, func(o scenario.Operator) bool { return o.Workload != "" })
}

// CallsHost returns the path of something in the plan for which the cluster has to reach this machine, or "".
func (p *Plan) CallsHost() string {
	if len(p.Images) > 0 {
		return "images"
	}
	for i, operator := range p.Operators {
		if len(operator.Serves) > 0 || operator.Workload != "" {
			return Index("operators", i)
		}
	}
	for i, f := range p.Faults {
		for _, ref := range f.Refs() {
			if ref.To == faultkind.API || ref.To == faultkind.Webhook {
				return Index("faults", i)
			}
		}
	}
	return ""
}

// IsOnRealNode reports whether a program runs in the pods of real nodes, as any does there that is not one of the plan's local ones.
func (p *Plan) IsOnRealNode(program string) bool {
	isPicked := slices.ContainsFunc(p.Operators, func(o scenario.Operator) bool { return o.Name == program && o.Workload != "" })
	return p.Can(capability.RealNodes) && p.RunsPods() && (isPicked || p.Roles()[program] == "")
}
