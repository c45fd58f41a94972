// Package check follows a plan's checks through a trial. One about objects is evaluated after every change, in the
// cluster's own order, so it sees each state that there was and none that there was not.
package check

import (
	"context"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// State is a check's value from some revision on.
type State struct {
	// Found says what is wrong. It is empty while the check holds.
	Found    string
	Revision int64
}

// Holds reports whether the check is true.
func (s State) Holds() bool { return s.Found == "" }

// Check is a check that is being followed.
type Check struct {
	evaluate func() string
	report   func(State)
	// polled checks have no event that tells of a change.
	polled bool
	world  *world.World

	mutex sync.Mutex
	state *State
}

// Set is all the checks of a trial.
type Set struct {
	World  *world.World
	Router *route.Router

	mutex    sync.RWMutex
	counters []func(r *proxy.Request, accepted bool)
}

// Follow calls report with the check's state now, and then whenever that changes.
func (s *Set) Follow(spec scenario.Check, report func(State)) (*Check, error) {
	c := &Check{report: report, world: s.World}
	var err error
	switch {
	case spec.Requests != nil:
		err = s.countRequests(c, spec)
	case spec.File != "":
		s.poll(c, 10*time.Millisecond, s.fileCheck(spec))
	case spec.TLS != "":
		s.poll(c, max(50*time.Millisecond, s.Router.Pace(object.Services.In(spec.TLS))), s.tlsCheck(spec))
	case spec.Trusts != "":
		s.poll(c, 100*time.Millisecond, func() string { return s.Router.Distrust(s.World.Context(), spec.Trusts) })
	default:
		var subject object.ID
		subject, c.evaluate, err = objectCheck(s.World.Mirror, spec)
		if err != nil {
			return nil, err
		}
		s.World.Mirror.Listen(c.update, func(update object.Update) {
			if subject.Covers(update.ID) {
				c.update(update.Revision)
			}
		})
	}
	return c, err
}

// poll looks less often on a slow machine, which its handshakes and reads of etcd would slow further.
func (s *Set) poll(c *Check, interval time.Duration, evaluate func() string) {
	c.evaluate = evaluate
	c.polled = true
	c.Refresh()
	s.World.Go(func(ctx context.Context) error {
		for s.World.Nap(ctx, s.World.Plan.Scale(interval)) == nil {
			c.Refresh()
		}
		return nil
	})
}

// Refresh brings a check of a file or a certificate up to date. For the others, that is the world's Sync.
func (c *Check) Refresh() {
	if c.polled {
		c.update(c.world.Cluster.Revision())
	}
}

func (c *Check) update(revision int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := c.evaluate()
	if c.state == nil || c.state.Found != found {
		c.state = &State{Found: found, Revision: revision}
		c.report(*c.state)
	}
}

// Holds reports whether the check is true now.
func (c *Check) Holds() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.state.Holds()
}
