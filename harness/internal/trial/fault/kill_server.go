package fault

import (
	"context"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// killServer stops the real API server. Every program's connections end with it, and new ones are refused until it is ready again.
type killServer struct {
	*outage
	stopping atomic.Bool
}

func newKillServer(f *fault) effect {
	f.named = ""
	o := makeOutage(f, f.Programs.All)
	f.subjects = f.serverNames(o.programs())
	return &killServer{outage: o}
}

func (k *killServer) begin(ctx context.Context) (string, error) {
	k.announce("the API server is sent " + k.signalName())
	k.stopping.Store(true)
	err := k.World.Access.Server.StopServer(ctx, unix.SignalNum(k.signalName()))
	k.stopping.Store(false)
	if err != nil {
		return "", err
	}
	k.fired("")
	return k.outage.begin(ctx)
}

// intercept begins the outage with the first request that the server fails to answer, since its process ends later than that.
func (k *killServer) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	response, err := next(r)
	if err != nil && k.stopping.Load() && r.Context().Err() == nil {
		k.missedWithin(past, r, miss{outcome: "no reply", byName: true, subjects: k.subjects})
		k.beginCutting()
	}
	return response, err
}

func (k *killServer) end(ctx context.Context) (string, error) {
	err := k.World.Access.Server.RestartServer(ctx)
	if err != nil {
		return "", err
	}
	_, err = k.outage.end(ctx)
	return "the API server is back, with cold caches", err
}
