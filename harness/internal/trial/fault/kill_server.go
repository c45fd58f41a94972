package fault

import (
	"context"

	"golang.org/x/sys/unix"
)

// killServer stops the real API server. Every program's connections end with it, and new ones are refused until it is ready again.
type killServer struct{ *outage }

func newKillServer(f *fault) effect {
	f.named = ""
	o := makeOutage(f, f.Programs.All)
	f.subjects = o.names()
	return killServer{o}
}

func (k killServer) begin(ctx context.Context) (string, error) {
	k.announce("the API server is sent " + k.signalName())
	err := k.World.Access.Server.StopServer(ctx, unix.SignalNum(k.signalName()))
	if err != nil {
		return "", err
	}
	k.fired("")
	return k.outage.begin(ctx)
}

func (k killServer) end(ctx context.Context) (string, error) {
	err := k.World.Access.Server.RestartServer(ctx)
	if err != nil {
		return "", err
	}
	_, err = k.outage.end(ctx)
	return "the API server is back, with cold caches", err
}
