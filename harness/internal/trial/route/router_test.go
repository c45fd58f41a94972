package route

import (
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

var hook = object.Services.ID("demo", "hook")

func parse(t *testing.T, text string) *object.Object {
	t.Helper()
	o := &object.Object{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), o)).To(Succeed())
	return o
}

// newRouter returns one for a cluster with those objects, in which an operator serves demo/hook at the listener.
func newRouter(t *testing.T, listener net.Listener, objects ...string) *Router {
	t.Helper()
	port := "1"
	if listener != nil {
		_, port, _ = net.SplitHostPort(listener.Addr().String())
	}
	w := &world.World{Clock: clock.Real(), Mirror: object.NewMirror(object.NewCatalog(object.Builtin()))}
	w.Plan = plantest.Draw(t, "operators: [{name: op, run: [sleep, '1'], serves: [{service: demo/hook, port: "+port+", secret: demo/cert}]}]", nil)
	var err error
	w.Trace, err = trace.Create(filepath.Join(t.TempDir(), trace.FileName), w.Clock, trace.Event{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = w.Trace.Close() })
	for _, text := range objects {
		w.Mirror.Apply(object.Change{Object: parse(t, text)})
	}
	return New(w)
}

// serve accepts connections on this machine until the test ends, and closes each when it has been handled.
func serve(t *testing.T, handle func(net.Conn)) net.Listener {
	t.Helper()
	listener := listen(t)
	go func() {
		for {
			accepted, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer accepted.Close()
				handle(accepted)
			}()
		}
	}()
	return listener
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func echo(c net.Conn) { _, _ = io.Copy(c, c) }

func ping(c net.Conn) error {
	_, err := c.Write([]byte{1})
	if err == nil {
		_, err = io.ReadFull(c, make([]byte, 1))
	}
	return err
}

func TestABlockCutsAndRefusesOnlyItsOwnServiceUntilItEnds(t *testing.T) {
	g := NewWithT(t)
	r := newRouter(t, serve(t, echo))
	open, err := r.connect(t.Context(), hook, 443)
	g.Expect(err).NotTo(HaveOccurred())
	other := &Block{Covers: func(service object.ID) bool { return service != hook }}
	r.Block(other)
	g.Expect(ping(open)).To(Succeed())

	own := &Block{Covers: hook.Covers}
	r.Block(own)
	g.Expect(ping(open)).NotTo(Succeed())
	g.Expect(r.connect(t.Context(), hook, 443)).Error().To(MatchError(errAway))
	g.Expect([]int64{own.Refused.Load(), other.Refused.Load()}).To(Equal([]int64{1, 0}))

	r.Unblock(own)
	again, err := r.connect(t.Context(), hook, 443)
	g.Expect(err).NotTo(HaveOccurred())
	defer again.Close()
	g.Expect(ping(again)).To(Succeed())
}

func TestAClientThatHasFinishedSendingStillGetsItsReply(t *testing.T) {
	g := NewWithT(t)
	r := newRouter(t, serve(t, func(c net.Conn) {
		all, _ := io.ReadAll(c)
		_, _ = c.Write(append(all, " there"...))
	}))
	front := listen(t)
	go func() {
		_ = Relay(front, func(netip.Addr) (net.Conn, error) { return r.connect(t.Context(), hook, 443) })
	}()
	client, err := net.Dial("tcp", front.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	defer client.Close()
	g.Expect(client.Write([]byte("hello"))).Error().NotTo(HaveOccurred())
	g.Expect(client.(*net.TCPConn).CloseWrite()).To(Succeed())
	g.Expect(io.ReadAll(client)).To(BeEquivalentTo("hello there"))
}

func TestAConnectionThatLeadsNowhereIsReset(t *testing.T) {
	front := listen(t)
	go func() { _ = Relay(front, func(netip.Addr) (net.Conn, error) { return nil, errAway }) }()
	client, err := net.Dial("tcp", front.Addr().String())
	if err == nil {
		defer client.Close()
		_, err = io.ReadAll(client)
	}
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("reset")))
}
