//go:build linux && amd64

package skip_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// must ends a program on the clock whose preparations fail.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// option is an argument of setsockopt.
type option struct{ level, name, value int }

func socketWith(options ...option) int {
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0))
	set(socket, options...)
	return socket
}

func set(socket int, options ...option) {
	for _, o := range options {
		check(unix.SetsockoptInt(socket, o.level, o.name, o.value))
	}
}

// listening has room for one connection that has not been accepted.
func listening(port int, options ...option) (listener int, address unix.Sockaddr) {
	listener = socketWith(options...)
	check(unix.Bind(listener, &unix.SockaddrInet4{Port: port}))
	check(unix.Listen(listener, 0))
	return listener, must(unix.Getsockname(listener))
}

func connectedTo(address unix.Sockaddr) int {
	socket := socketWith()
	check(unix.Connect(socket, address))
	return socket
}

func accepted(listener int) int {
	socket, _, err := unix.Accept(listener)
	check(err)
	return socket
}

func connectedPair(serverOptions ...option) (client, server int) {
	listener, address := listening(0, serverOptions...)
	return connectedTo(address), accepted(listener)
}

func receive(socket, length int) error {
	_, _, err := unix.Recvfrom(socket, make([]byte, length), unix.MSG_WAITALL)
	return err
}

func send(socket, length, flags int) {
	must(unix.SendmsgN(socket, make([]byte, length), nil, nil, flags))
}

// fill sends until the kernel takes no more, and returns how much that was.
func fill(socket int) (total int) {
	for {
		sent, err := unix.SendmsgN(socket, make([]byte, 1<<16), nil, nil, unix.MSG_DONTWAIT)
		if err != nil {
			return total
		}
		total += sent
	}
}

var delayAcks = option{unix.IPPROTO_TCP, unix.TCP_QUICKACK, 0}

// stalls each wait for one of TCP's timers, while no thread can run.
var stalls = map[string]func() error{
	"a cork": func() error {
		client, server := connectedPair()
		set(client, option{unix.IPPROTO_TCP, unix.TCP_CORK, 1})
		send(client, 1, 0)
		return receive(server, 1)
	},
	"a promise of more, long after the connection was made": func() error {
		client, server := connectedPair()
		time.Sleep(100 * time.Millisecond)
		send(server, 1, unix.MSG_MORE)
		return receive(client, 1)
	},
	"Nagle's algorithm": func() error {
		client, server := connectedPair()
		set(client, option{unix.IPPROTO_TCP, unix.TCP_NODELAY, 0})
		set(server, delayAcks)
		send(client, 1, 0)
		send(client, 1, 0)
		return receive(server, 2)
	},
	"a full send buffer and a delayed ACK": func() error {
		client, server := connectedPair()
		set(client, option{unix.SOL_SOCKET, unix.SO_SNDBUF, 1})
		send(client, 20_000, 0)
		check(receive(server, 20_000))
		for range 3 {
			set(server, delayAcks)
			send(client, 5000, 0)
		}
		return nil
	},
	"a full backlog": func() error {
		listener, address := listening(0)
		connectedTo(address)
		_ = unix.Connect(must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)), address) // it is in progress
		accepted(listener)
		accepted(listener)
		return nil
	},
	"a deferred accept": func() error {
		connectedPair(option{unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1})
		return nil
	},
}

// stall meets them one after another. A jump during any of them would go to the test's far timer.
func stall(names []string) error {
	for _, name := range names {
		err := lasts(0, name, stalls[name])
		if err != nil {
			return err
		}
	}
	return nil
}

// withFarTimers makes sure that there is always a deadline to jump to.
func (b *bench) withFarTimers() *bench {
	go func() {
		for clock.Sleep(b.t.Context(), b.Clock(), time.Hour) == nil {
			continue
		}
	}()
	return b
}

func TestItNeverJumpsOverATimerOfTCP(t *testing.T) {
	for name := range stalls {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t).withFarTimers()
			b.start(program("stall", name))()
		})
	}
}

func (b *bench) startNode() *container.Node {
	if container.Available() != nil {
		b.t.Skip(container.Available())
	}
	defer b.Hold()()
	node := must(container.StartNode(b.t.TempDir(), b.Starter(wire.Program)))
	b.t.Cleanup(node.Close)
	return node
}

// startInPod returns the pod's address, and the function that waits for the program to succeed.
func (b *bench) startInPod(node *container.Node, args ...string) (address netip.Addr, wait func()) {
	defer b.Hold()()
	pod := must(node.AddPod("pod", false))
	b.t.Cleanup(pod.Close)
	spec := container.Spec{
		Args: append([]string{"program"}, args...), Env: []string{"PATH=/test"}, Dir: "/",
		Mounts: []container.Mount{{Source: must(os.Executable()), Target: "/test/program"}},
	}
	spec.ShowMachine(nil, nil)
	var output []string
	started := must(pod.Start(spec, func(line string) { output = append(output, line) }))
	b.t.Cleanup(started.Kill)
	return pod.Address, func() {
		if started.Wait().Code != 0 {
			b.t.Errorf("%v: %s", args, output)
		}
	}
}

func TestItNeverJumpsOverATimerOfTCPInAPod(t *testing.T) {
	b := newBench(t).withFarTimers()
	_, wait := b.startInPod(b.startNode(), "stall", "a cork", "Nagle's algorithm")
	wait()
	if len(b.notes) > 0 {
		t.Error(<-b.notes)
	}
}

const podPort = 8000

// acceptLate tells the node that it listens, and accepts two connections once the node has made both.
func acceptLate([]string) error {
	listener, _ := listening(podPort)
	check(receive(connectedTo(&unix.SockaddrInet4{Addr: container.NodeAddress.As4(), Port: podPort}), 1))
	return lasts(0, "accepting", func() error {
		time.Sleep(100 * time.Millisecond)
		accepted(listener)
		accepted(listener)
		return nil
	})
}

func TestItNeverJumpsWhileTardyIsConnectingToAPod(t *testing.T) {
	b := newBench(t).withFarTimers()
	release := b.Hold()
	node := b.startNode()
	listener := must(node.Listen(t.Context(), netip.AddrPortFrom(container.NodeAddress, podPort)))
	defer listener.Close()
	address, wait := b.startInPod(node, "accept late") // which connects at once, so the node must listen first
	control := must(listener.Accept())
	defer control.Close()
	dialled := make(chan net.Conn, 2)
	for range cap(dialled) {
		go func() { dialled <- must(node.Dial(t.Context(), netip.AddrPortFrom(address, podPort))) }()
	}
	defer (<-dialled).Close()
	must(control.Write([]byte{0}))
	release()
	wait()
	_ = (<-dialled).Close()
}

func TestItNeverJumpsOverDataInARelay(t *testing.T) {
	b := newBench(t)
	release := b.Hold()
	b.withFarTimers()
	listener := must(net.Listen("tcp4", "127.0.0.1:0"))
	defer listener.Close()
	near := must(net.Dial("tcp4", listener.Addr().String())).(*net.TCPConn)
	defer near.Close()
	far := must(listener.Accept())
	defer far.Close()
	b.Follow(near)
	check(must(near.SyscallConn()).Control(func(socket uintptr) { send(int(socket), 1, unix.MSG_MORE) }))
	release()
	must(far.Read(make([]byte, 1)))
	defer b.Hold()()
	if b.Skipped() != 0 {
		t.Errorf("%s were skipped", b.Skipped())
	}
}

// leaveUnread sleeps beside data that nobody reads, and beside data that has arrived and is not yet acknowledged.
func leaveUnread([]string) error {
	client, _ := connectedPair()
	fill(client)
	client, server := connectedPair()
	set(server, delayAcks)
	send(client, 1, 0)
	time.Sleep(time.Hour)
	return nil
}

func TestDataThatNobodyReadsDoesNotStopIt(t *testing.T) {
	b := newBench(t)
	b.start(program("leave unread"))()
	if b.Skipped() < 50*time.Minute || len(b.notes) > 0 {
		t.Errorf("%s were skipped, with %d notes", b.Skipped(), len(b.notes))
	}
}

// timeOutOnSocket has the kernel count a timeout again and again until its input ends, since on a busy machine the tracer
// may not get to look during one. Then it sleeps, which the clock must skip again.
func timeOutOnSocket(args []string) error {
	for !hasInputEnded() {
		client, _ := connectedPair()
		fill(client)
		check(lasts(0, args[0], func() error { return timeOutBy(args[0], client) }))
	}
	time.Sleep(time.Hour)
	return nil
}

func hasInputEnded() bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, 0) // a signal only means one more round
	return ready > 0
}

func timeOutBy(option string, full int) error {
	timeout := new(unix.NsecToTimeval(int64(100 * time.Millisecond)))
	switch option {
	case "SO_RCVTIMEO":
		check(unix.SetsockoptTimeval(full, unix.SOL_SOCKET, unix.SO_RCVTIMEO, timeout))
		_ = receive(full, 1) // it times out
	case "SO_SNDTIMEO":
		pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0))
		check(unix.SetsockoptTimeval(pair[0], unix.SOL_SOCKET, unix.SO_SNDTIMEO, timeout))
		send(must(unix.Dup(pair[0])), 8<<20, 0)
	case "SO_LINGER":
		check(unix.SetsockoptLinger(full, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1, Linger: 1}))
	}
	return unix.Close(full)
}

func TestASocketsTimeoutKeepsTheRealPaceWhileItRuns(t *testing.T) {
	for _, name := range []string{"SO_RCVTIMEO", "SO_SNDTIMEO", "SO_LINGER"} {
		b := newBench(t).withFarTimers()
		cmd := program("time out", name)
		input := must(cmd.StdinPipe())
		wait := b.start(cmd)
		b.expectNote(name)
		_ = input.Close()
		wait()
	}
}

func (b *bench) expectNote(text string) {
	b.t.Helper()
	select {
	case note := <-b.notes:
		if !strings.Contains(note, text) {
			b.t.Errorf("the note is %q; want one with %q", note, text)
		}
	case <-time.After(time.Minute):
		b.t.Errorf("there is no note with %q", text)
	}
}

// bindAgain leaves a connection in TIME_WAIT, and then waits for its port as a server that has restarted does.
func bindAgain([]string) error {
	listener, address := listening(0)
	client := connectedTo(address)
	check(errors.Join(unix.Close(accepted(listener)), unix.Close(listener), receive(client, 1), unix.Close(client)))
	err := unix.Bind(socketWith(), address)
	if !errors.Is(err, unix.EADDRINUSE) {
		return fmt.Errorf("the second bind gave %w", err)
	}
	return lasts(0, "waiting for the port", func() error {
		_, err := io.ReadAll(os.Stdin)
		return err
	})
}

func TestAPortThatIsNotYetFreeKeepsTheRealPace(t *testing.T) {
	b := newBench(t).withFarTimers()
	cmd := program("bind again")
	input := must(cmd.StdinPipe())
	wait := b.start(cmd)
	b.expectNote("TIME_WAIT")
	time.Sleep(100 * time.Millisecond)
	_ = input.Close()
	wait()
}

// askStranger sends a datagram without a connect. The unspecified address leads to this machine, and is no loopback's.
func askStranger(args []string) error {
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
	return lasts(0, "waiting for the answer", func() error {
		check(unix.Sendto(socket, []byte{0}, 0, &unix.SockaddrInet4{Port: must(strconv.Atoi(args[0]))}))
		_, err := io.ReadAll(os.Stdin)
		return err
	})
}

func TestADatagramToAStrangerKeepsTheRealPace(t *testing.T) {
	b := newBench(t).withFarTimers()
	socket := must(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	port := strconv.Itoa(socket.LocalAddr().(*net.UDPAddr).Port)
	stranger := exec.CommandContext(t.Context(), "sleep", "9999")
	stranger.ExtraFiles = []*os.File{must(socket.File())}
	check(errors.Join(stranger.Start(), stranger.ExtraFiles[0].Close(), socket.Close()))
	t.Cleanup(func() { _ = stranger.Wait() })
	cmd := program("ask stranger", port)
	input := must(cmd.StdinPipe())
	wait := b.start(cmd)
	b.expectNote(port + ", which is outside the trial")
	time.Sleep(100 * time.Millisecond)
	_ = input.Close()
	wait()
}

func TestAnUnknownNetworkKeepsTheRealPace(t *testing.T) {
	if exec.Command("unshare", "-rn", "true").Run() != nil {
		t.Skip("unshare cannot make a network here")
	}
	b := newBench(t)
	b.start(exec.Command("unshare", "-rn", "bash", "-c", "! echo >/dev/tcp/127.0.0.1/1"))()
	b.expectNote("a network of its own")
}
