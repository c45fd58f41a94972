package trial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// notePorts looks, before anything starts, at the ports that the scenario spells out.
func (t *preparation) notePorts(ctx context.Context) {
	t.takenPorts = map[string]string{}
	for _, operator := range t.options.Plan.Operators {
		for _, serve := range operator.Serves {
			_, err := strconv.Atoi(serve.Port)
			if err != nil || operator.Workload != "" {
				continue
			}
			taken, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Loopback, serve.Port))
			if err == nil {
				t.takenPorts[operator.Name] = serve.Port
				_ = taken.Close()
			}
		}
	}
}

// takenPort reports an operator that has exited, and whose port was in use before the trial. That is no error for one that
// stays up, which may only stand for a server that runs already.
func (t *preparation) takenPort(programs *program.Registry) error {
	for name, port := range t.takenPorts {
		p := programs.Get(name)
		if p != nil && p.HasExited() {
			return fmt.Errorf(`the port %s, which %s is to serve on, is taken; free it, or use "${port:NAME}"`, port, name)
		}
	}
	return nil
}

// minFree is less than any program can be expected to work with.
const minFree = 1 << 20

// fullDisk reports the cause of what would look like a program's failure to write its files.
func (t *preparation) fullDisk() error {
	for _, folder := range []string{t.scratch, t.options.Dir} {
		var disk unix.Statfs_t
		if unix.Statfs(folder, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFree {
			return fmt.Errorf("the disk of %s is full", folder)
		}
	}
	return nil
}

func (t *preparation) controlPlaneFailure() error {
	failure := t.Cluster.Failure()
	ctx, cancel := context.WithTimeout(failure, t.options.Plan.Scale(30*time.Second))
	defer cancel()
	err := poll.Until(ctx, func() error {
		err := t.Cluster.Client().Ping(ctx)
		if errors.Is(err, cluster.ErrStopped) {
			return nil
		}
		return err
	})
	cause := context.Cause(failure)
	if cause != nil || err == nil {
		return cause
	}
	return fmt.Errorf("the API server does not answer: %w", err)
}

// machineFailure reports a full disk or a dead control plane, which would otherwise look like a program's failure. It
// pings the server, whose death may not have been noticed yet. After an interrupt no program is blamed, so it does not wait for that.
func (t *preparation) machineFailure(interrupted bool) error {
	err := t.fullDisk()
	if err != nil {
		return err
	}
	if interrupted {
		return context.Cause(t.Cluster.Failure())
	}
	return t.controlPlaneFailure()
}

// pingEvery is also how long an answer may take before the server counts as stalled.
const pingEvery = 250 * time.Millisecond

func (t *trial) startMeter(context.Context) error {
	t.Go(t.Meter.Start())
	t.Go(func(ctx context.Context) error {
		t.Meter.Ping(ctx, t.Plan.Scale(pingEvery), func(ctx context.Context) {
			_ = t.Client.Ping(ctx) // a server that has died is reported by its cluster
		})
		return nil
	})
	return nil
}
