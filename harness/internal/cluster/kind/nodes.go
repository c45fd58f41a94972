package kind

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/tardy/tardy/harness/internal/host/pki"
)

func readPair(ctx context.Context, node nodes.Node, name string) (*pki.Pair, error) {
	path := "/etc/kubernetes/pki/" + name
	cert, certErr := kindexec.Output(node.CommandContext(ctx, "cat", path+".crt"))
	key, keyErr := kindexec.Output(node.CommandContext(ctx, "cat", path+".key"))
	err := errors.Join(certErr, keyErr)
	if err != nil {
		return nil, err
	}
	return pki.Load(cert, key)
}

// gateway returns the node's default gateway, which with Docker on Linux is this machine.
func gateway(ctx context.Context, node nodes.Node) (string, error) {
	routes, err := kindexec.OutputLines(node.CommandContext(ctx, "cat", "/proc/net/route"))
	for _, route := range routes {
		fields := strings.Fields(route)
		if len(fields) > 2 && fields[1] == "00000000" {
			address, err := hex.DecodeString(fields[2])
			slices.Reverse(address)
			return net.IP(address).String(), err
		}
	}
	return "", cmp.Or(err, errors.New("the node has no IPv4 gateway, through which it would reach local programs"))
}

// Host implements cluster.Nodes.
func (c *Cluster) Host() string { return c.host }

// ReachHost implements cluster.Nodes.
func (c *Cluster) ReachHost() error {
	listener, err := net.Listen("tcp4", net.JoinHostPort(c.host, "0"))
	if err != nil {
		return fmt.Errorf("this machine is not on the nodes' network, as it is with rootful Docker on Linux (%w)", err)
	}
	return listener.Close()
}

// Signal implements cluster.Nodes.
func (c *Cluster) Signal(ctx context.Context, node, containerID string, signal syscall.Signal) error {
	i := slices.IndexFunc(c.nodes, func(n nodes.Node) bool { return n.String() == node })
	if i < 0 {
		return fmt.Errorf("the cluster has no node %s", node)
	}
	_, id, _ := strings.Cut(containerID, "://")
	// By name, since the numbers differ between this machine and the node.
	return withOutput(c.nodes[i].CommandContext(ctx, "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal="+unix.SignalName(signal), id).Run())
}

// CollectLogs implements cluster.Nodes.
func (c *Cluster) CollectLogs(dir string) error { return c.engine.CollectLogs(c.name, dir) }
