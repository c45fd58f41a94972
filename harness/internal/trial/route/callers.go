package route

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Caller is a program in one of its pods.
type Caller struct{ Program, Pod string }

// callers knows who may have sent a packet. The containers of a pod share its address, so that is any of those that run.
type callers struct {
	mutex   sync.Mutex
	pods    map[netip.Addr]string
	running []Caller
}

func (c *callers) observePod(pod *object.Object) {
	address, err := netip.ParseAddr(object.Text(pod, "status", "podIP"))
	if err == nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.pods[address] = pod.GetName()
	}
}

func (c *callers) observeEvent(e trace.Event) {
	if e.Pod == "" || e.Type != trace.Start && e.Type != trace.Exit {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	caller := Caller{e.Program, e.Pod}
	c.running = slices.DeleteFunc(c.running, func(other Caller) bool { return other == caller })
	if e.Type == trace.Start {
		c.running = append(c.running, caller)
	}
}

// toBeKnown bounds the wait for a new pod's status, which may come just after its first packet.
const toBeKnown = time.Second

var errUnknownCaller = errors.New("nothing is known to run at that address")

// at returns the programs that run in the pod with that address.
func (c *callers) at(ctx context.Context, address netip.Addr) (found []Caller) {
	limited, cancel := clock.WithTimeout(ctx, clock.From(ctx), toBeKnown)
	defer cancel()
	_ = poll.Until(limited, func() error { // without callers the packet is simply passed on
		c.mutex.Lock()
		defer c.mutex.Unlock()
		found = slices.DeleteFunc(slices.Clone(c.running), func(caller Caller) bool { return caller.Pod != c.pods[address] })
		if len(found) == 0 {
			return errUnknownCaller
		}
		return nil
	})
	return found
}

// recordUse says once that each of the programs uses the Service in that way. Explore learns from that.
func (n *podNetwork) recordUse(callers []Caller, verb string, service object.ID) {
	type use struct {
		program, verb string
		service       object.ID
	}
	for _, caller := range callers {
		_, isRecorded := n.noted.LoadOrStore(use{caller.Program, verb, service}, true)
		if !isRecorded {
			n.world.Record(trace.Event{Type: trace.Uses, Program: caller.Program, Verb: verb, Object: service})
		}
	}
}
