package container

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// shareProcesses makes a namespace of processes, in which all that this thread starts from now on will be. The
// namespace ends, with all that is in it, when the returned socket is closed.
func shareProcesses() (*net.UnixConn, error) {
	control, far, err := socketPair(syscall.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer far.Close()
	first, err := startHelper(podName, far, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}, nil)
	if err == nil {
		err = joinProcessesOf(first.Process.Pid)
		go func() { _ = first.Wait() }()
	}
	if err != nil {
		_ = control.Close()
		return nil, fmt.Errorf("making a namespace for a pod's processes: %w", err)
	}
	return control, nil
}

func joinProcessesOf(pid int) error {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/pid", pid))
	if err != nil {
		return err
	}
	defer namespace.Close()
	return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWPID)
}

// runFirstOfPod only keeps the namespace alive, as the pause container does. It ignores SIGCHLD, so that Linux reaps its orphans.
func runFirstOfPod(control *net.UnixConn) {
	signal.Ignore(append([]os.Signal{syscall.SIGCHLD}, passedOn...)...)
	_, _ = io.Copy(io.Discard, control)
}
