package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/tardy/tardy/harness/internal/host/skip"
)

// etcd listens only on sockets in the cluster's private folder, since it asks for no credentials.
type etcd struct {
	server *embed.Etcd
	client *clientv3.Client
	url    string
	// mark is the revision up to which the next compaction goes.
	mark int64
}

func startEtcd(ctx context.Context, folder string, keeper *skip.Keeper, fail context.CancelCauseFunc) (*etcd, error) {
	socket := func(name string) []url.URL { return []url.URL{{Scheme: "unix", Path: filepath.Join(folder, name)}} }
	config := embed.NewConfig()
	config.Dir = filepath.Join(folder, "etcd")
	config.ListenClientUrls = socket("etcd.sock")
	config.AdvertiseClientUrls = socket("etcd.sock")
	config.ListenPeerUrls = nil
	config.UnsafeNoFsync = true
	config.EnableGRPCGateway = false
	config.TickMs = 10
	config.ElectionMs = 50
	// Raft keeps this many entries in memory for other members, of which there are none.
	config.SnapshotCount = 2000
	config.SnapshotCatchUpEntries = 100
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(zapcore.NewNopCore(),
		zap.WithFatalHook(stall{fail}), zap.WithPanicHook(stall{fail})))
	adaptToSkipping(config, keeper)
	server, err := startServerOrGiveUp(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot start etcd in %s: %w", folder, err)
	}
	s := &etcd{server: server, client: v3client.New(server.Server), url: "unix://" + filepath.Join(folder, "etcd.sock")}
	select {
	case <-server.Server.ReadyNotify():
		return s, nil
	case <-ctx.Done():
		s.stop()
		return nil, context.Cause(ctx)
	}
}

// startServerOrGiveUp returns when ctx ends, even though a fatal error stalls etcd's start for ever.
func startServerOrGiveUp(ctx context.Context, config *embed.Config) (*embed.Etcd, error) {
	type outcome struct {
		server *embed.Etcd
		err    error
	}
	started := make(chan outcome, 1)
	go func() {
		server, err := embed.StartEtcd(config)
		started <- outcome{server, err}
	}()
	select {
	case o := <-started:
		return o.server, o.err
	case <-ctx.Done():
	}
	// A start that was only interrupted ends in a moment, and must not write into a folder that is being removed.
	select {
	case o := <-started:
		return o.server, o.err
	case <-time.After(2 * time.Second):
		return nil, context.Cause(ctx)
	}
}

// stall takes the place of etcd's exit on a fatal error, such as a full disk, which would end Tardy without a word.
type stall struct{ fail context.CancelCauseFunc }

func (s stall) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	cause := entry.Message
	for _, field := range fields {
		if field.Type == zapcore.ErrorType {
			cause += fmt.Sprint(": ", field.Interface)
		}
	}
	s.fail(fmt.Errorf("etcd failed: %s. If the disk of TMPDIR is full, set TMPDIR to one with 200 MB free for each control plane", cause))
	select {}
}

func (s *etcd) revision() int64 { return s.server.Server.KV().Rev() }

// keptRevisions is far more than the API server's watches lag between trials.
const keptRevisions = 500

// compact drops the history of earlier trials, which is in Tardy's own memory. The API server would only do so after minutes.
func (s *etcd) compact(ctx context.Context) error {
	upTo := s.mark
	if s.revision() < upTo+keptRevisions {
		return nil
	}
	s.mark = s.revision()
	if upTo == 0 {
		return nil
	}
	_, err := s.client.Compact(ctx, upTo)
	if err != nil && !errors.Is(err, rpctypes.ErrCompacted) {
		return fmt.Errorf("compacting etcd: %w", err)
	}
	return nil
}

func (s *etcd) stop() {
	_ = s.client.Close()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.server.Close()
	}()
	select {
	case <-stopped:
	case <-time.After(patience / 20): // a stalled etcd never closes
	}
}
