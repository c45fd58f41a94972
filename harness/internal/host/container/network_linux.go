package container

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// network is the node's side of the pods' network, in the node's helper.
type network struct {
	// links and namespace reach the node's network from a thread that has left it.
	links     *netlink.Handle
	namespace *os.File
}

// showSockets makes the socket through which a skipping clock's tracer looks at the TCP connections in this thread's
// network. The tracer sees the call. Without the socket it keeps the real pace, and says so.
func showSockets() (stop func()) {
	socket, _ := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	return func() { _ = unix.Close(socket) }
}

func runNode(control *net.UnixConn) {
	n := &network{}
	setupErr := n.setUp()
	defer showSockets()()
	serve(control, func(c *call, r request, files []*os.File) {
		switch {
		case setupErr != nil:
			c.answer(reply{}, setupErr)
			_ = c.Close()
		case r.Socket != 0:
			sendSocket(c, r.Socket)
		default:
			go n.runPod(c, r, files[0])
		}
	})
}

func hostRoute(address netip.Addr) *net.IPNet { return netlink.NewIPNet(address.AsSlice()) }

func everywhere() *net.IPNet { return &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)} }

// setUp makes every address the node's own, but for those that are routed to pods. So a connection to a Service, or to
// the outside, ends here, and is refused at once unless Tardy listens for it.
func (n *network) setUp() (err error) {
	n.namespace, err = os.Open("/proc/self/ns/net")
	if err != nil {
		return err
	}
	n.links, err = netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return fmt.Errorf("opening netlink: %w", err)
	}
	loopback, err := bringUp(n.links, "lo")
	if err != nil {
		return err
	}
	err = n.links.AddrAdd(loopback, &netlink.Addr{IPNet: hostRoute(NodeAddress)})
	if err != nil {
		return fmt.Errorf("giving the node its address: %w", err)
	}
	err = n.links.RouteAdd(&netlink.Route{
		LinkIndex: loopback.Attrs().Index, Dst: everywhere(), Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST, Table: unix.RT_TABLE_MAIN,
	})
	if err != nil {
		return fmt.Errorf("routing all addresses to the node: %w", err)
	}
	// With a small table of their own, the pods' sockets are quick to list. Before Linux 6.1 they share the machine's.
	_ = setSysctls(map[string]string{"tcp_child_ehash_entries": "16384"})
	return setSysctls(map[string]string{"ip_forward": "1", "ip_nonlocal_bind": "1"})
}

func setSysctls(values map[string]string) error {
	for name, value := range values {
		err := os.WriteFile("/proc/sys/net/ipv4/"+name, []byte(value), 0)
		if err != nil {
			return err
		}
	}
	return nil
}

func bringUp(links *netlink.Handle, name string) (netlink.Link, error) {
	link, err := links.LinkByName(name)
	if err == nil {
		err = links.LinkSetUp(link)
	}
	if err != nil {
		return nil, fmt.Errorf("bringing up %s: %w", name, err)
	}
	return link, nil
}

func sendSocket(c *call, kind int) {
	defer c.Close()
	protocol := 0
	if kind == unix.SOCK_RAW {
		protocol = unix.IPPROTO_TCP // it gets a copy of each segment that is sent to the node
	}
	descriptor, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		_, _ = c.Write([]byte{0}) // in the place of the byte that carries the socket
		c.answer(reply{}, err)
		return
	}
	socket := os.NewFile(uintptr(descriptor), "socket")
	defer socket.Close()
	_ = sendFiles(c.UnixConn, socket) // Tardy may have stopped waiting
}

// runPod moves its thread into the pod's namespaces, and starts the containers from there. The thread stays locked,
// so it ends with the pod.
func (n *network) runPod(c *call, r request, file *os.File) {
	runtime.LockOSThread()
	control, err := connectionOf(file)
	if err == nil {
		err = n.enterPod(r)
	}
	if err == nil {
		defer showSockets()()
	}
	own := uintptr(syscall.CLONE_NEWNS | syscall.CLONE_NEWPID)
	if err == nil && r.SharesProcesses {
		own = syscall.CLONE_NEWNS
		var first *net.UnixConn
		first, err = shareProcesses()
		if err == nil {
			defer first.Close()
		}
	}
	c.answer(reply{}, err)
	_ = c.Close()
	if err == nil {
		serve(control, func(c *call, r request, files []*os.File) {
			if r.Socket != 0 {
				sendSocket(c, r.Socket)
				return
			}
			startContainerHelper(c, files[0], own)
		})
	}
}

func (n *network) enterPod(r request) error {
	err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC)
	if err != nil {
		return fmt.Errorf("making namespaces: %w", err)
	}
	err = unix.Sethostname([]byte(r.Hostname))
	if err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	err = setSysctls(map[string]string{"ip_unprivileged_port_start": "0"}) // as containerd does
	if err != nil {
		return err
	}
	links, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return fmt.Errorf("opening netlink: %w", err)
	}
	defer links.Close()
	return n.connect(links, r.Address)
}

// ownIndex keeps the two ends of a pair from having the same index, with which Linux takes a second to bring them up.
const ownIndex = 1 << 20

func (n *network) connect(links *netlink.Handle, address netip.Addr) error {
	pair := netlink.NewVeth(netlink.NewLinkAttrs())
	pair.Name = "eth0"
	pair.PeerName = fmt.Sprintf("pod%x", address.AsSlice())
	pair.Index = ownIndex
	pair.PeerNamespace = netlink.NsFd(n.namespace.Fd())
	err := links.LinkAdd(pair)
	if err != nil {
		return fmt.Errorf("making a veth pair, for which the kernel needs its veth module: %w", err)
	}
	_, loopbackErr := bringUp(links, "lo")
	own, ownErr := bringUp(links, pair.Name)
	peer, peerErr := bringUp(n.links, pair.PeerName)
	err = errors.Join(loopbackErr, ownErr, peerErr)
	if err != nil {
		return err
	}
	addressErr := links.AddrAdd(own, &netlink.Addr{IPNet: hostRoute(address)})
	outErr := links.RouteAdd(&netlink.Route{LinkIndex: ownIndex, Dst: everywhere(), Gw: NodeAddress.AsSlice(), Flags: unix.RTNH_F_ONLINK})
	inErr := n.links.RouteAdd(&netlink.Route{LinkIndex: peer.Attrs().Index, Dst: hostRoute(address), Scope: netlink.SCOPE_LINK})
	err = errors.Join(addressErr, outErr, inErr)
	if err != nil {
		return fmt.Errorf("routing %s: %w", address, err)
	}
	return nil
}

func startContainerHelper(c *call, control *os.File, namespaces uintptr) {
	defer c.Close()
	defer control.Close()
	helper, err := startHelper(containerName, control, &syscall.SysProcAttr{Cloneflags: namespaces}, nil)
	if err != nil {
		c.answer(reply{}, err)
		return
	}
	c.answer(reply{PID: helper.Process.Pid}, nil)
	go func() { _ = helper.Wait() }()
}
