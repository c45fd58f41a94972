package pod

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// callers has the one listener that all pods reach, and tells who is calling it.
type callers struct {
	world  *world.World
	handle proxy.Handler
	noted  sync.Once

	mutex    sync.Mutex
	listener *proxy.Listener
	// byUID holds the pods that have programs, and latest the last of them.
	byUID  map[types.UID]*Pod
	latest *Pod
	// relayed holds the origin of each connection that a runtime has made for a container, by its local address.
	relayed map[string]origin
}

type origin struct {
	pod     *Pod
	program *program.Program
}

func newCallers(w *world.World, handle proxy.Handler) *callers {
	return &callers{world: w, handle: handle, byUID: map[types.UID]*Pod{}, relayed: map[string]origin{}}
}

// listen opens the listener when the first program needs it.
func (c *callers) listen() (*proxy.Listener, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.listener != nil {
		return c.listener, nil
	}
	host, advice := proxy.Loopback, ""
	if c.world.Access.Nodes != nil {
		host, advice = c.world.Access.Nodes.Host(), "; a workload needs this machine on the kind network, as it is with rootful Docker on Linux"
	}
	_, certificate := c.world.Cluster.Certificates()
	listener, err := proxy.Listen(host, c.world.Client.Config, certificate)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, advice)
	}
	listener.Share(c.identify, c.serve, c.world.Abort)
	c.listener = listener
	return listener, nil
}

func (c *callers) add(p *Pod) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.byUID[p.Initial.UID] = p
	c.latest = p
}

// identify takes the pod from the token. The containers of a pod share that, so only a relayed connection can say which
// of them calls. It also stands in for a token that is bound to no pod.
func (c *callers) identify(from, token string) (program, pod string) {
	uid := boundTo(token)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	relayed := c.relayed[from]
	caller := cmp.Or(c.byUID[uid], relayed.pod)
	// Real nodes hide a connection's origin, but only the pods of an operator's workload are pointed here.
	if caller == nil && c.world.Plan.CountWorkloads() == 1 {
		caller = c.latest
	}
	switch caller {
	case nil:
		return "", ""
	case relayed.pod:
		return relayed.program.Name, caller.ID.Name
	}
	return caller.Main.Name, caller.ID.Name
}

// boundTo returns the uid of the pod that a service account's token is bound to, or "". It does not check the
// signature, which is the server's work: a request with an expired token is still its pod's.
func boundTo(token string) types.UID {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	var claims struct {
		Kubernetes struct{ Pod struct{ UID types.UID } } `json:"kubernetes.io"`
	}
	text, _ := base64.RawURLEncoding.DecodeString(payload)
	_ = json.Unmarshal(text, &claims) // a token may be anything
	return claims.Kubernetes.Pod.UID
}

func (c *callers) serve(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if r.Program != "" {
		return c.handle(r, next)
	}
	c.noted.Do(func() {
		c.world.Trace.Notef("a pod calls the API server with a token that is not bound to it, so those requests are not recorded and no fault acts on them")
	})
	return next(r)
}

// Connect opens a connection to the pods' listener for one of the pod's programs.
func (p *Pod) Connect(ctx context.Context, caller *program.Program) (net.Conn, error) {
	c := p.observer.callers
	// The listener must not ask about the connection before it is known.
	c.mutex.Lock()
	connection, err := new(net.Dialer).DialContext(ctx, "tcp4", c.listener.Address())
	if err == nil {
		c.relayed[connection.LocalAddr().String()] = origin{pod: p, program: caller}
	}
	c.mutex.Unlock()
	if err != nil {
		return nil, fmt.Errorf("connecting %s to the proxy: %w", caller.Name, err)
	}
	p.world.Access.Keeper.Follow(connection)
	return connection, nil
}
