package machine

import (
	"runtime"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// needs is what some plans ask of the machine that runs them.
type needs struct {
	// pods and mounts take user namespaces: for the embedded cluster's pods, and for inCluster.
	pods, mounts bool
	skips        bool
	// nodes says that there is a kind cluster, and nodesCall that something in it has to reach Tardy.
	nodes, nodesCall bool
	// folders are those from which the plans' paths count.
	folders []string
}

func needsOf(plans []*plan.Plan) (n needs) {
	for _, p := range plans {
		n.pods = n.pods || p.RunsPods() && p.Can(capability.StandInKubelet)
		p.EachProgram(func(_, _ string, program scenario.Program) { n.mounts = n.mounts || program.InCluster })
		n.skips = n.skips || p.Skips()
		if p.Can(capability.RealNodes) {
			n.nodes = true
			n.nodesCall = n.nodesCall || p.CallsHost() != ""
		}
		n.folders = append(n.folders, p.Folder)
	}
	return n
}

// abilities is what a machine can do. Each function starts processes to find out, so it is called only for a plan that asks.
type abilities struct {
	system, processor string
	pods, mounts      func() error
}

var thisMachine = abilities{runtime.GOOS, runtime.GOARCH, container.Available, container.CanMount}

// lacks says what the machine cannot do that a container on it may, or is "".
func (a abilities) lacks(n needs) string {
	isLinux := a.system == "linux"
	switch {
	case isLinux && (n.pods && a.pods() != nil || n.mounts && a.mounts() != nil):
		return "this machine does not let Tardy make the namespaces that pods and inCluster need"
	case isLinux:
		return ""
	case n.pods || n.mounts:
		return "pods and inCluster need Linux"
	case n.nodesCall:
		return "kind's nodes have to reach Tardy on their own network"
	case n.skips && a.processor == "amd64": // on any other the container has no such clock either
		return "the skipping clock needs Linux"
	}
	return ""
}
