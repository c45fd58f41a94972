package pod

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// callers has the one listener that all pods reach, and tells who is calling it.
type callers struct {
	world  *world.World
	handle proxy.Handler
	noted  sync.Once

	mutex    sync.Mutex
	listener *proxy.Listener
	// byUID holds the pods that have programs, and latest the last of them. isMixed says that they differ in their programs.
	byUID   map[types.UID]*Pod
	latest  *Pod
	isMixed bool
	// ports holds, by a container's name, the address from which its connections on a real node are relayed.
	ports map[string]string
	// relayed holds the origin of each connection that a runtime has made for a container, by its local address.
	relayed map[string]origin
}

// origin has a pod and its program, or on real nodes, which hide those, the name of a container.
type origin struct {
	pod       *Pod
	program   *program.Program
	container string
}

func newCallers(w *world.World, handle proxy.Handler) *callers {
	return &callers{world: w, handle: handle, byUID: map[types.UID]*Pod{}, ports: map[string]string{}, relayed: map[string]origin{}}
}

// listen opens the listener when the first program needs it.
func (c *callers) listen() (*proxy.Listener, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Nobody would close one that was opened after the trial.
	if c.listener != nil || c.world.Context().Err() != nil {
		return c.listener, context.Cause(c.world.Context())
	}
	host := proxy.Loopback
	if c.world.Access.Nodes != nil {
		host = c.world.Access.Nodes.Host()
	}
	_, certificate := c.world.Cluster.Certificates()
	listener, err := proxy.Listen(host, c.world.Client.Config, certificate)
	if err != nil {
		return nil, err
	}
	listener.Share(c.identify, c.serve, c.world.Abort)
	c.listener = listener
	return listener, nil
}

// addressFor returns where a container on a real node is to find the API server. A pod's containers have the same token, so all
// but its main one are told apart by a port for their name.
func (c *callers) addressFor(container string, isMain bool) (string, error) {
	shared, err := c.listen()
	if err != nil {
		return "", err
	} else if isMain {
		return shared.Address(), nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ports[container] == "" {
		listener, err := net.Listen("tcp4", net.JoinHostPort(c.world.Access.Nodes.Host(), "0"))
		if err != nil {
			return "", fmt.Errorf("listening for the pods' requests: %w", err)
		}
		c.ports[container] = listener.Addr().String()
		route.StartRelay(c.world, listener, "a pod's connection", func(netip.Addr) (net.Conn, error) {
			return c.connect(c.world.Context(), origin{container: container})
		})
	}
	return c.ports[container], nil
}

func (c *callers) add(p *Pod) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.byUID[p.Initial.UID] = p
	c.isMixed = c.isMixed || c.latest != nil && c.latest.Main != p.Main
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
	// Real nodes hide a connection's origin, but with one workload it can be no other's.
	if caller == nil && token != "" && !c.isMixed {
		caller = c.latest
	}
	switch caller {
	case nil:
		return "", ""
	case relayed.pod:
		return relayed.program.Name, caller.ID.Name
	}
	return cmp.Or(caller.Programs[relayed.container], caller.Main).Name, caller.ID.Name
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
		c.mutex.Lock()
		caller := c.byUID[boundTo(r.Token())]
		c.mutex.Unlock()
		if caller != nil && c.world.Access.Nodes != nil {
			caller.awaitStart(r.Context(), r.Program)
		}
		return c.handle(r, next)
	}
	c.noted.Do(func() {
		c.world.Trace.Notef("a pod calls the API server with a token that is not bound to it, so those requests are not recorded and no fault acts on them")
	})
	return next(r)
}

// Connect opens a connection to the pods' listener for one of the pod's programs.
func (p *Pod) Connect(ctx context.Context, caller *program.Program) (net.Conn, error) {
	connection, err := p.observer.callers.connect(ctx, origin{pod: p, program: caller})
	if err != nil {
		return nil, fmt.Errorf("connecting %s to the proxy: %w", caller.Name, err)
	}
	p.world.Access.Keeper.Follow(connection)
	return connection, nil
}

func (c *callers) connect(ctx context.Context, from origin) (net.Conn, error) {
	// The listener must not ask about the connection before it is known.
	c.mutex.Lock()
	defer c.mutex.Unlock()
	connection, err := new(net.Dialer).DialContext(ctx, "tcp4", c.listener.Address())
	if err == nil {
		c.relayed[connection.LocalAddr().String()] = from
	}
	return connection, err
}
