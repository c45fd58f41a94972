package trial

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// notePorts looks, before anything starts, at the ports that the scenario spells out.
func (t *trial) notePorts(ctx context.Context) error {
	t.takenPorts = map[string]string{}
	for _, operator := range t.options.Plan.Operators {
		for _, serve := range operator.Serves {
			if _, err := strconv.Atoi(serve.Port); err != nil || operator.Workload != "" {
				continue
			}
			if taken, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Loopback, serve.Port)); err == nil {
				t.takenPorts[operator.Name] = serve.Port
				_ = taken.Close()
			}
		}
	}
	return nil
}

// takenPort reports the cause of an operator's exit. One that stays up may only stand for a server that runs already.
func (t *trial) takenPort() error {
	for name, port := range t.takenPorts {
		if p := t.programs[name]; p != nil && p.HasExited() {
			return fmt.Errorf(`the port %s, which %s is to serve on, is taken; free it, or use "${port:NAME}"`, port, name)
		}
	}
	return nil
}

// minFree is less than any program can be expected to work with.
const minFree = 1 << 20

// fullDisk reports the cause of what would look like a program's failure to write its files.
func (t *trial) fullDisk() error {
	for _, folder := range []string{t.scratch, t.options.Dir} {
		var disk unix.Statfs_t
		if unix.Statfs(folder, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFree {
			return fmt.Errorf("the disk of %s is full", folder)
		}
	}
	return nil
}
