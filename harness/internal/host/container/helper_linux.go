package container

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/process"
)

// A helper is this same executable, started again under one of these names.
const (
	nodeName      = "tardy-node"
	podName       = "tardy-pod"
	containerName = "tardy-container"
)

// controlDescriptor is where a helper has its control socket.
const controlDescriptor = 3

// A helper takes over before main, so that any binary with this package in it can be one, a test binary too.
func init() {
	run := map[string]func(*net.UnixConn){nodeName: runNode, podName: runFirstOfPod, containerName: runContainer}[os.Args[0]]
	if run == nil || len(os.Args) != 1 {
		return
	}
	control, err := connectionOf(os.NewFile(controlDescriptor, "control"))
	if err == nil {
		run(control)
	}
	syscall.Exit(0)
}

func startHelper(name string, control *os.File, attributes *syscall.SysProcAttr, starter process.Starter) (*exec.Cmd, error) {
	attributes.Setsid = true
	helper := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{name}, Env: []string{"GOMAXPROCS=2"}, Dir: "/",
		ExtraFiles: []*os.File{control}, SysProcAttr: attributes,
	}
	return helper, starter.Start(helper)
}

func startNodeHelper(control *os.File, groups int, starter process.Starter) (*exec.Cmd, error) {
	groupMappings := []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	if groups > 0 {
		groupMappings = append(groupMappings, syscall.SysProcIDMap{ContainerID: 1, HostID: firstSpareGroup, Size: groups})
	}
	return startHelper(nodeName, control, &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: groupMappings, GidMappingsEnableSetgroups: groups > 0,
	}, starter)
}

// startLocalHelper makes the user root in namespaces of its own if it has mounts to make, since only that may mount.
func startLocalHelper(control *os.File, hasMounts bool, starter process.Starter) (*exec.Cmd, error) {
	attributes := &syscall.SysProcAttr{}
	if hasMounts {
		attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return startHelper(containerName, control, attributes, starter)
}

// serve passes each call to handle, which closes it, until the control socket is closed. It gets the files that came with the call.
func serve(control *net.UnixConn, handle func(c *call, r request, files []*os.File)) {
	defer control.Close()
	for {
		files, err := receiveFiles(control)
		if err != nil {
			return
		}
		stream, err := connectionOf(files[0])
		if err != nil {
			return
		}
		c := newCall(stream)
		var r request
		err = c.decoder.Decode(&r)
		if err != nil {
			return
		}
		handle(c, r, files[1:])
	}
}

// answer sends a reply, or the error in its place.
func (c *call) answer(r reply, err error) {
	if err != nil {
		_, unrunnable := errors.AsType[*UnrunnableError](err)
		r = reply{Error: err.Error(), Unrunnable: unrunnable}
	}
	_ = c.encoder.Encode(r) // Tardy may have stopped waiting
}

// replaceSocket puts the socket at the descriptor, with the settings that package net has given the one there.
func replaceSocket(descriptor int, socket *os.File) error {
	err := unix.Dup3(int(socket.Fd()), descriptor, unix.O_CLOEXEC)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(descriptor, true)
	if err != nil {
		return err
	}
	return unix.SetsockoptInt(descriptor, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
}
