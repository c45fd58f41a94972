package trial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/proxy"
)

// checkPorts refuses a port that the scenario spells out and that something else listens on.
func (t *trial) checkPorts(ctx context.Context) error {
	for _, operator := range t.options.Plan.Operators {
		for _, serve := range operator.Serves {
			if _, err := strconv.Atoi(serve.Port); err != nil || operator.Workload != "" {
				continue
			}
			if taken, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Loopback, serve.Port)); err == nil {
				return errors.Join(fmt.Errorf(`the port %s, which %s is to serve on, is taken; free it, or use "${port:NAME}"`, serve.Port, operator.Name), taken.Close())
			}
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
