package container

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// Node is a private network in which pods can be made.
type Node struct {
	control *net.UnixConn
	helper  *exec.Cmd
	stage   string
	pods    atomic.Uint32
	groups  int
}

// A container's further groups are these of the machine, which are above those that distributions give out.
const (
	firstSpareGroup = 65000
	spareGroups     = 32
)

// StartNode starts a node. The stage is a folder in which containers build their roots, each unseen by all others.
func StartNode(stage string, starter process.Starter) (*Node, error) {
	control, far, err := socketPair(syscall.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	groups := 0
	if os.Geteuid() == 0 {
		groups = spareGroups
	}
	helper, err := startNodeHelper(far, groups, starter)
	if err != nil && groups > 0 { // root of a user namespace may lack those ids
		groups = 0
		helper, err = startNodeHelper(far, groups, starter)
	}
	_ = far.Close()
	if err != nil {
		_ = control.Close()
		return nil, fmt.Errorf("making a user namespace: %w", err)
	}
	return &Node{control: control, helper: helper, stage: stage, groups: groups}, nil
}

// RoomForGroups returns how many further groups a container's user can be in. Linux lets only root give it any.
func (n *Node) RoomForGroups() int { return n.groups }

// Close ends the node. Its pods must have been closed.
func (n *Node) Close() {
	_ = n.control.Close()
	_ = n.helper.Wait() // it has nothing to report
}

// Pod is a network namespace with an address.
type Pod struct {
	Address netip.Addr
	control *net.UnixConn
	stage   string

	sharesProcesses bool
}

// AddPod returns a pod with an address that no other has had. Its containers see each other's processes if they are to share them.
func (n *Node) AddPod(hostname string, sharesProcesses bool) (*Pod, error) {
	number := n.pods.Add(1) + 1
	address := PodRange.Addr().As4()
	binary.BigEndian.PutUint16(address[2:], uint16(number))
	p := &Pod{Address: netip.AddrFrom4(address), stage: n.stage, sharesProcesses: sharesProcesses}
	var err error
	p.control, _, err = branch(n.control, request{Address: p.Address, Hostname: hostname, SharesProcesses: sharesProcesses})
	if err != nil {
		return nil, fmt.Errorf("making a pod's network: %w", err)
	}
	return p, nil
}

// Close removes the pod's network, once its containers have ended.
func (p *Pod) Close() { _ = p.control.Close() }

// DialLoopback connects to a port of the pod from inside it, and so also to one that only its containers can reach.
func (p *Pod) DialLoopback(ctx context.Context, port uint16) (net.Conn, error) {
	dialer := net.Dialer{Control: adopt(p.control, syscall.SOCK_STREAM)}
	return dialer.DialContext(ctx, "tcp4", fmt.Sprintf("127.0.0.1:%d", port))
}

// socketOf returns a socket that belongs to the network of a node or a pod, wherever it is used.
func socketOf(control *net.UnixConn, kind int) (*os.File, error) {
	asked, err := send(control, request{Socket: kind})
	if err != nil {
		return nil, fmt.Errorf("asking for a socket in the pods' network: %w", err)
	}
	defer asked.Close()
	files, err := receiveFiles(asked.UnixConn)
	if err != nil {
		_, cause := asked.receive()
		return nil, fmt.Errorf("getting a socket in the pods' network: %w", cmp.Or(cause, err))
	}
	return files[0], nil
}

// adopt returns a hook for package net, which swaps the socket that it has just made for one of a node's or a pod's.
func adopt(control *net.UnixConn, kind int) func(string, string, syscall.RawConn) error {
	return func(_, _ string, raw syscall.RawConn) error {
		socket, err := socketOf(control, kind)
		if err != nil {
			return err
		}
		defer socket.Close()
		controlErr := raw.Control(func(own uintptr) { err = replaceSocket(int(own), socket) })
		return errors.Join(controlErr, err)
	}
}

// Dial connects to a pod, from the node's address.
func (n *Node) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	dialer := net.Dialer{Control: adopt(n.control, syscall.SOCK_STREAM)}
	return dialer.DialContext(ctx, "tcp4", address.String())
}

// Listen takes the pods' connections to an address that is not a pod's. Without a listener they are refused.
func (n *Node) Listen(ctx context.Context, address netip.AddrPort) (net.Listener, error) {
	config := net.ListenConfig{Control: adopt(n.control, syscall.SOCK_STREAM)}
	config.SetMultipathTCP(false)
	return config.Listen(ctx, "tcp4", address.String())
}

// ListenPacket is Listen for UDP.
func (n *Node) ListenPacket(ctx context.Context, address netip.AddrPort) (net.PacketConn, error) {
	config := net.ListenConfig{Control: adopt(n.control, syscall.SOCK_DGRAM)}
	return config.ListenPacket(ctx, "udp4", address.String())
}

// Available says why this machine cannot run containers, and what to do about that, or is nil.
var Available = sync.OnceValue(func() error {
	err := tryContainer()
	if err == nil {
		return nil
	}
	advice := "start Docker or podman, in which the tardy command then runs unless --container is never"
	if runtime.GOOS == "linux" {
		advice = "on Ubuntu allow them with sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0, or else " + advice
	}
	return fmt.Errorf("this machine cannot run containers in unprivileged user namespaces (%w); %s", err, advice)
})

func tryContainer() error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { _ = folder.Remove() }() // it is empty by then
	node, err := StartNode(folder.Path, nil)
	if err != nil {
		return err
	}
	defer node.Close()
	pod, err := node.AddPod("test", false)
	if err != nil {
		return err
	}
	defer pod.Close()
	spec := Spec{Args: []string{"/bin/sh", "-c", ":"}, Dir: "/", UID: 1}
	spec.ShowMachine(nil, nil)
	started, err := pod.Start(spec, func(string) {})
	if err != nil {
		return err
	}
	started.Wait()
	return nil
}
