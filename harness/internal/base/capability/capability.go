// Package capability says what each type of cluster can do. That is known without starting one, so a plan that needs
// more can be refused at once.
package capability

// Set is some of the capabilities below.
type Set uint

const (
	// StandInKubelet says that Tardy plays the kubelet, so it decides when a pod starts and stops, and runs only the images that are mapped.
	StandInKubelet Set = 1 << iota
	// ProxiedControllers says that Tardy starts the controller manager, behind the proxy like any other program.
	ProxiedControllers
	// ReachesHost says that the API server can call a port on this machine.
	ReachesHost
	// RoutesServices says that every call from the API server to a Service goes through Tardy.
	RoutesServices
	// Exclusive says that nobody else has objects in the cluster.
	Exclusive
	// RealNodes says that Tardy can load images into nodes, and signal their containers.
	RealNodes
	// CheapRevisions says that the latest revision is known without a request.
	CheapRevisions
	// ChildProcesses says that the cluster is a few child processes: several fit on a machine, and they end with Tardy.
	ChildProcesses
	// StandInNetwork says that Tardy plays kube-proxy and the name server for the pods.
	StandInNetwork
)

var byType = map[string]Set{
	"embedded": StandInKubelet | StandInNetwork | ProxiedControllers | ReachesHost | RoutesServices | Exclusive | CheapRevisions | ChildProcesses,
	"kind":     ReachesHost | Exclusive | RealNodes,
	"existing": 0,
}

// Of returns the capabilities of a type of cluster, as a scenario spells it. An unknown type has none.
func Of(clusterType string) Set { return byType[clusterType] }

// Has reports whether the set has all of the wanted capabilities.
func (s Set) Has(wanted Set) bool { return s&wanted == wanted }

var without = []struct {
	capability Set
	why        string
}{
	{StandInKubelet, "its kubelets are real, and decide when a pod starts and stops"},
	{StandInNetwork, "its kube-proxy and its DNS are real, and do not pass through Tardy"},
	{ProxiedControllers, "its controller manager is not behind the proxy"},
	{ReachesHost, "its API server cannot reach this machine"},
	{RoutesServices, "its API server's calls of Services do not pass through Tardy"},
	{Exclusive, "other people's objects would be affected too"},
	{RealNodes, "only kind runs operators as pods; use --cluster kind"},
	{CheapRevisions, "its revisions are known only by asking"},
	{ChildProcesses, "it does not run as Tardy's own child processes"},
}

// Lacks says why a cluster with this set cannot do what needs the wanted capabilities. It is empty if it can.
func (s Set) Lacks(wanted Set) string {
	for _, lack := range without {
		if wanted.Has(lack.capability) && !s.Has(lack.capability) {
			return lack.why
		}
	}
	return ""
}
