package container

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"syscall"

	"runtime"
)

// Tardy holds a control socket to each helper. For each call it sends a new stream over that, with any files that the
// call needs, and then the request and its replies go over the stream. So calls never wait for each other.

// request is a call to a helper. What is set says which.
type request struct {
	// A node makes a socket of this kind, or else a pod. A pod makes a socket too, or else a container.
	Socket   int
	Address  netip.Addr
	Hostname string
	// SharesProcesses gives the pod one namespace of processes for all its containers.
	SharesProcesses bool

	// A container starts its main process, or starts another with Args, or sends a signal.
	Spec   *Spec
	Stage  string
	Args   []string
	Signal syscall.Signal
	// HasTerminal says that the process's standard input is a terminal, which it is to control.
	HasTerminal bool
	// LeavesChildren lets what the process has started go on after its end, and after the call's.
	LeavesChildren bool
}

type reply struct {
	Error      string
	Unrunnable bool
	PID        int
	Status     syscall.WaitStatus
}

// call is either end of one call's stream.
type call struct {
	*net.UnixConn
	decoder *gob.Decoder
	encoder *gob.Encoder
}

func newCall(stream *net.UnixConn) *call {
	return &call{UnixConn: stream, decoder: gob.NewDecoder(stream), encoder: gob.NewEncoder(stream)}
}

func socketPair(kind int) (near *net.UnixConn, far *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("making a pair of sockets: %w", err)
	}
	far = os.NewFile(uintptr(pair[1]), "socket")
	near, err = connectionOf(os.NewFile(uintptr(pair[0]), "socket"))
	return near, far, err
}

// connectionOf takes the file over.
func connectionOf(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	connection, err := net.FileConn(file)
	if err != nil {
		return nil, fmt.Errorf("opening a helper's socket: %w", err)
	}
	return connection.(*net.UnixConn), nil
}

func sendFiles(socket *net.UnixConn, files ...*os.File) error {
	var descriptors []int
	for _, file := range files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	_, _, err := socket.WriteMsgUnix([]byte{0}, syscall.UnixRights(descriptors...), nil)
	runtime.KeepAlive(files)
	return err
}

// receiveFiles returns at least one file, or an error.
func receiveFiles(socket *net.UnixConn) ([]*os.File, error) {
	const roomForSeveral = 64
	rights := make([]byte, roomForSeveral)
	_, length, _, _, err := socket.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:length])
	if err != nil || len(messages) == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	var files []*os.File
	for _, descriptor := range descriptors {
		files = append(files, os.NewFile(uintptr(descriptor), "received"))
	}
	return files, err
}

// send begins a call.
func send(control *net.UnixConn, r request, files ...*os.File) (*call, error) {
	stream, far, err := socketPair(syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	c := newCall(stream)
	err = sendFiles(control, append([]*os.File{far}, files...)...)
	_ = far.Close()
	if err == nil {
		err = c.encoder.Encode(r)
	}
	if err != nil {
		_ = c.Close()
		return nil, fmt.Errorf("calling a helper process: %w", err)
	}
	return c, nil
}

// ask begins a call, and returns it with its first reply.
func ask(control *net.UnixConn, r request, files ...*os.File) (*call, reply, error) {
	c, err := send(control, r, files...)
	if err != nil {
		return nil, reply{}, err
	}
	first, err := c.receive()
	if err != nil {
		_ = c.Close()
	}
	return c, first, err
}

// branch asks for something that has a control socket of its own, and lasts until that is closed.
func branch(control *net.UnixConn, r request) (own *net.UnixConn, pid int, err error) {
	own, far, err := socketPair(syscall.SOCK_SEQPACKET)
	if err != nil {
		return nil, 0, err
	}
	defer far.Close()
	c, made, err := ask(control, r, far)
	if err != nil {
		_ = own.Close()
		return nil, 0, err
	}
	return own, made.PID, c.Close()
}

func (c *call) receive() (reply, error) {
	var r reply
	err := c.decoder.Decode(&r)
	switch {
	case err != nil:
		return r, fmt.Errorf("waiting for a helper process: %w", err)
	case r.Unrunnable:
		return r, &UnrunnableError{Cause: r.Error}
	case r.Error != "":
		return r, errors.New(r.Error)
	}
	return r, nil
}
