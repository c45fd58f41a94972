package kind

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// As on the embedded cluster, objects are read from etcd and no 429 comes unasked. Routing by endpoints lets the server
// reach a local backend as soon as that is registered, without a wait for kube-proxy.
const serverPatch = `kind: ClusterConfiguration
apiServer:
  extraArgs:
    storage-media-type: application/json
    enable-aggregator-routing: "true"
    enable-priority-and-fairness: "false"
`

// kubeadm gives up on the control plane after kubeadmWait. Each version of its config has another place for that.
const (
	kubeadmWait = 4 * time.Minute
	olderWait   = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\napiServer: {timeoutForControlPlane: %s}"
	newerWait   = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\ntimeouts: {controlPlaneComponentHealthCheck: %s}"
)

const etcdClientPort = 2379

// ReadConfig reads a user's kind config, or with "" gives an empty one.
func ReadConfig(path string) (*v1alpha4.Cluster, error) {
	config := &v1alpha4.Cluster{}
	if path == "" {
		return config, nil
	}
	documents, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err = decoder.Decode(config)
	if err != nil && len(documents) > 0 {
		return nil, input.Position{File: path}.Errorf("this is not a kind config: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	if config.Kind != "Cluster" || config.APIVersion != "kind.x-k8s.io/v1alpha4" {
		return nil, input.Position{File: path, Line: 1}.Errorf("a kind config starts with kind: Cluster and apiVersion: kind.x-k8s.io/v1alpha4")
	}
	return config, nil
}

// configure adds what Tardy needs to the user's config.
func configure(options Options, etcdPort int) (*v1alpha4.Cluster, error) {
	config, err := ReadConfig(options.Config)
	if err != nil {
		return nil, err
	}
	if len(config.Nodes) == 0 {
		config.Nodes = []v1alpha4.Node{{}}
	}
	for i := range config.Nodes {
		node := &config.Nodes[i]
		node.Image = cmp.Or(options.Image, node.Image, options.DefaultImage)
		if node.Role != v1alpha4.WorkerRole && etcdPort != 0 {
			node.ExtraPortMappings = append(node.ExtraPortMappings, v1alpha4.PortMapping{
				ContainerPort: etcdClientPort, HostPort: int32(etcdPort), ListenAddress: proxy.Loopback,
			})
			etcdPort = 0
		}
	}
	config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, serverPatch)
	wait := options.Patience
	if wait > kubeadmWait {
		// First, so that a user's own patch wins.
		config.KubeadmConfigPatches = slices.Insert(config.KubeadmConfigPatches, 0, fmt.Sprintf(olderWait, wait), fmt.Sprintf(newerWait, wait))
	}
	return config, nil
}
