package embedded

import (
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"
	"google.golang.org/grpc"

	"github.com/tardy/tardy/harness/internal/host/skip"
)

// catchUp is a little more than the period at which etcd serves the watches that begin in the past.
const catchUp = 120 * time.Millisecond

// adaptToSkipping is needed because etcd runs in Tardy's process, and so on the machine's clock.
func adaptToSkipping(config *embed.Config, keeper *skip.Keeper) {
	if keeper == nil {
		return
	}
	config.GRPCKeepAliveMinTime = time.Nanosecond // or the API server would be cut off for pinging too often
	intercept := func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		return handle(server, watchStream{stream, keeper})
	}
	config.GRPCAdditionalServerOptions = append(config.GRPCAdditionalServerOptions, grpc.ChainStreamInterceptor(intercept))
}

// watchStream holds the clock while a new watch may have events on their way.
type watchStream struct {
	grpc.ServerStream
	keeper *skip.Keeper
}

func (s watchStream) RecvMsg(message any) error {
	err := s.ServerStream.RecvMsg(message)
	request, isWatch := message.(*etcdserverpb.WatchRequest)
	if isWatch && request.GetCreateRequest() != nil {
		time.AfterFunc(catchUp, s.keeper.Hold())
	}
	return err
}

func (c *Cluster) stopTracer() {
	if c.keeper != nil {
		c.keeper.Stop()
	}
}

// tracerFailure returns the tracer's end if that is what has just killed the server. Linux reports the two in any order.
func (c *Cluster) tracerFailure() error {
	if c.keeper == nil {
		return nil
	}
	select {
	case <-c.keeper.Done():
		return c.keeper.Err()
	case <-time.After(time.Second):
		return nil
	}
}
