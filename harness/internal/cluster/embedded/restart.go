package embedded

import (
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/cluster"
)

const (
	readyPath = "/readyz"
	// allTurns is more than the harness ever has requests under way.
	allTurns = 1 << 30
	// shutdownGrace is how long the server gets to stop after a signal that it handles. It waits for open watches.
	shutdownGrace = 5 * time.Second
)

// ownRequests keeps the harness's requests away from a server that a fault has stopped, since the harness is not what
// is under test. Each request takes one turn until its reply has been read, and the fault takes all of them.
type ownRequests struct {
	next    http.RoundTripper
	turns   *semaphore.Weighted
	stopped atomic.Bool
}

func (o *ownRequests) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case request.URL.Path == readyPath || request.URL.Query().Has("watch"):
		return o.next.RoundTrip(request)
	case request.URL.Path != cluster.PingPath:
		err := o.turns.Acquire(request.Context(), 1)
		if err != nil {
			return nil, err
		}
	case !o.turns.TryAcquire(1):
		return nil, cluster.ErrStopped
	}
	release := sync.OnceFunc(func() { o.turns.Release(1) })
	reply, err := o.next.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	reply.Body = ownReply{reply.Body, release}
	return reply, nil
}

// WrappedRoundTripper lets client-go close the idle connections.
func (o *ownRequests) WrappedRoundTripper() http.RoundTripper { return o.next }

type ownReply struct {
	io.ReadCloser
	release func()
}

func (r ownReply) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}

// StopServer implements cluster.Server. If another fault has stopped it, that one's end comes first.
func (c *Cluster) StopServer(ctx context.Context, signal syscall.Signal) error {
	err := c.own.turns.Acquire(ctx, allTurns)
	if err != nil {
		return err
	}
	c.own.stopped.Store(true)
	server := c.server.Load()
	server.stopped.Store(true)
	server.process.Signal(signal)
	limited, cancel := clock.WithTimeout(ctx, clock.From(ctx), shutdownGrace)
	defer cancel()
	select {
	case <-server.process.Done():
	case <-limited.Done():
	}
	server.stop()
	return nil
}

// RestartServer implements cluster.Server.
func (c *Cluster) RestartServer(ctx context.Context) error {
	defer clock.From(ctx).Hold()() // etcd is on the machine's clock
	c.server.Load().stop()         // a start may have been cut short
	err := c.within(ctx, "the API server did not start again", c.startServer)
	if err != nil {
		return err
	}
	c.own.stopped.Store(false)
	c.own.turns.Release(allTurns)
	return nil
}
