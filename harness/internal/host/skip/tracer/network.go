//go:build linux && amd64

package tracer

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// network is a network namespace: the machine's, the node's or a pod's.
//
// Before each jump the tracer looks at both ends of the trial's connections, whoever has them: a program, Tardy, or
// only the kernel, before an accept or after a close. Listing sockets is slow, so it does that only when a traced
// process has connected or accepted, or Tardy has told of a relay. Until then no program can be waiting for a connection that is not in the list.
type network struct {
	// owner is the process that has a diag socket for it, at that descriptor. For a pod's network that is the node's
	// helper. The tracer keeps no copy, which would keep the network alive.
	owner, descriptor int
	inode             uint64

	sockets []ends
	isStale bool
	// seen is how the sockets were at the last look, and isSeen says that no process has been able to use one since.
	seen   []tcpSocket
	isSeen bool
	// ports holds those of the trial's servers. It is nil for a network in which all sockets are the trial's.
	ports map[uint16]bool
}

// networks holds each network by the name that networkOf gives.
type networks struct {
	byName  map[string]*network
	machine *network
	own     diag
	// busySince is the machine's time since which a socket has kept the clock from jumping, or 0.
	busySince time.Duration
}

// connectedStates has a bit for each state in which a socket may still have something to send or to receive.
const connectedStates = 1<<unix.BPF_TCP_ESTABLISHED | 1<<unix.BPF_TCP_SYN_SENT | 1<<unix.BPF_TCP_SYN_RECV | 1<<unix.BPF_TCP_FIN_WAIT1 |
	1<<unix.BPF_TCP_FIN_WAIT2 | 1<<unix.BPF_TCP_CLOSE_WAIT | 1<<unix.BPF_TCP_LAST_ACK | 1<<unix.BPF_TCP_CLOSING

func newNetworks() (*networks, error) {
	own, err := openDiag()
	if err != nil {
		return nil, err
	}
	machine := &network{ports: map[uint16]bool{}}
	return &networks{byName: map[string]*network{networkOf(os.Getpid()): machine}, machine: machine, own: own}, own.list(0, func(tcpSocket) {})
}

func networkOf(tid int) string {
	name, _ := os.Readlink(procPath(tid, "ns/net")) // the thread may have been killed
	return name
}

// makesDiag takes note of the socket that a helper makes for the tracer in each new network. The tracer has no right to
// enter that and make its own.
func (t *tracer) makesDiag(c *call) {
	own, _ := os.Stat("/proc/self/exe")
	other, err := os.Stat(procPath(c.id, "exe"))
	name := networkOf(c.id)
	if err != nil || !os.SameFile(own, other) || t.networks.byName[name] == t.networks.machine {
		return
	}
	c.onReturn = func(descriptor int64) {
		_ = withFile(c.process.id, int(descriptor), func(copied int) { // without it the network stays unknown
			t.networks.byName[name] = &network{owner: c.process.id, descriptor: int(descriptor), inode: inodeOf(copied)}
		})
	}
}

// with calls use with the network's diag socket. It forgets a network that has been removed.
func (all *networks) with(n *network, use func(diag) error) (err error) {
	if n == all.machine {
		return use(all.own)
	}
	isThere := false
	_ = withFile(n.owner, n.descriptor, func(copied int) { // it may have been closed
		isThere = inodeOf(copied) == n.inode
		if isThere {
			err = use(diag(copied))
		}
	})
	if !isThere {
		maps.DeleteFunc(all.byName, func(_ string, other *network) bool { return other == n })
	}
	return err
}

// expectConnection is told of each TCP connection that a thread makes or accepts, with the port of its server.
func (t *tracer) expectConnection(th *thread, port uint16) {
	name := networkOf(th.id)
	n := t.networks.byName[name]
	if n != nil && !slices.Contains(th.process.networks, n) {
		th.process.networks = append(th.process.networks, n)
	}
	switch {
	case n == t.networks.machine:
		n.expect(port)
	case n != nil:
		// The other end may be in any pod, or be Tardy's in the node.
		for _, other := range t.networks.byName {
			other.isStale = other.isStale || other != t.networks.machine
		}
	case name != "":
		t.cannotFollow(th.process, "uses TCP in a network of its own")
	}
}

func (n *network) expect(port uint16) {
	n.ports[port] = true
	n.isStale = true
}

// mayHaveChanged has the next look ask the kernel about these networks, or about all if there are none.
func (all *networks) mayHaveChanged(some []*network) {
	for _, n := range all.byName {
		n.isSeen = n.isSeen && len(some) > 0 && !slices.Contains(some, n)
	}
}

func (all *networks) isStale() bool {
	for _, n := range all.byName {
		if n.isStale {
			return true
		}
	}
	return false
}

// refresh lists the sockets anew where there may be more. It must follow a moment at which all threads were asleep, by
// when each connect that the tracer has seen begin has been carried out.
func (all *networks) refresh() error {
	var problems []error
	for _, n := range all.byName {
		if n.isStale {
			problems = append(problems, all.with(n, n.refresh))
		}
	}
	return errors.Join(problems...)
}

func (n *network) refresh(d diag) error {
	n.sockets, n.isSeen = n.sockets[:0], false
	inUse := map[uint16]bool{}
	err := d.list(connectedStates, func(s tcpSocket) {
		if n.ports == nil || n.ports[s.local.Port()] || n.ports[s.remote.Port()] && s.remote.Addr().IsLoopback() {
			n.sockets = append(n.sockets, s.ends)
			inUse[s.local.Port()], inUse[s.remote.Port()] = true, true
		}
	})
	if err == nil {
		n.isStale = false
		maps.DeleteFunc(n.ports, func(port uint16, _ bool) bool { return !inUse[port] })
	}
	return err
}

// place tells apart the sockets of all networks. Each has a loopback of its own, and the machine's leads to no other.
type place struct {
	ends
	network *network
}

func (all *networks) placeOf(n *network, e ends) place {
	e.device = 0
	if n == all.machine || e.local.Addr().IsLoopback() || e.remote.Addr().IsLoopback() {
		return place{e, n}
	}
	return place{ends: e}
}

// findBusy returns a socket that waits for the kernel, or nil. It forgets those that have gone.
//
// One with nothing on its way stays so until its own process runs, so a network in which none has is not asked again.
func (all *networks) findBusy() (*tcpSocket, error) {
	sockets := map[place]*tcpSocket{}
	for _, n := range all.byName {
		if len(n.sockets) == 0 {
			continue
		}
		if !n.isSeen {
			n.seen = n.seen[:0]
			err := all.with(n, n.see)
			if err != nil {
				return nil, err
			}
		}
		for i := range n.seen {
			sockets[all.placeOf(n, n.seen[i].ends)] = &n.seen[i]
		}
	}
	for at, s := range sockets {
		peer := sockets[place{at.reversed(), at.network}]
		isBusy := s.awaitsKernel(peer)
		if isBusy || s.hasUndelivered(peer) {
			all.mayHaveChanged(nil)
		}
		if isBusy {
			return s, nil
		}
	}
	return nil, nil
}

func (n *network) see(d diag) error {
	kept := make([]ends, 0, len(n.sockets))
	for _, e := range n.sockets {
		s, isThere, err := d.find(e)
		if err != nil {
			return err
		}
		if isThere && connectedStates&(1<<s.state) != 0 {
			kept = append(kept, e)
			n.seen = append(n.seen, s)
		}
	}
	n.sockets, n.isSeen = kept, true
	return nil
}

// longestUsualWait is more than TCP takes to get over a lost packet or two.
const longestUsualWait = 5 * time.Second

// isNetworkIdle reports whether no connection of the trial waits for the kernel.
func (t *tracer) isNetworkIdle() bool {
	all := t.networks
	busy, err := all.findBusy()
	now := wire.Read(unix.CLOCK_MONOTONIC)
	switch {
	case err != nil:
		t.cannotSeeSockets(err)
	case busy == nil:
		all.busySince = 0
		return true
	case all.busySince == 0:
		all.busySince = now
	case now-all.busySince > longestUsualWait:
		all.busySince = now
		t.noteOnce(fmt.Sprintf("the clock kept its real pace while the kernel was still trying to reach %s over TCP", busy.remote))
	}
	return false
}

func (t *tracer) cannotSeeSockets(err error) {
	t.noteOnce("the clock kept its real pace while Tardy could not look at the trial's TCP sockets (sock_diag: " + err.Error() + ")")
}
