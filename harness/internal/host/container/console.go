package container

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
)

// console holds Tardy's ends of a process's standard files: three pipes, or one terminal.
type console struct {
	input *os.File
	// outputs holds the standard output, and then the standard error unless that is the same terminal.
	outputs    []*os.File
	isTerminal bool
}

// openConsole also returns the process's three ends, which the caller must close.
func openConsole(isTerminal bool) (console, []*os.File, error) {
	if isTerminal {
		near, far, err := openTerminal()
		if err != nil {
			return console{}, nil, fmt.Errorf("making a terminal: %w", err)
		}
		return console{input: near, outputs: []*os.File{near}, isTerminal: true}, []*os.File{far, far, far}, nil
	}
	farIn, in, inErr := os.Pipe()
	out, farOut, outErr := os.Pipe()
	complaints, farComplaints, complaintsErr := os.Pipe()
	err := cmp.Or(inErr, outErr, complaintsErr)
	if err != nil {
		closeAll(farIn, in, out, farOut, complaints, farComplaints)
		return console{}, nil, fmt.Errorf("making a process's pipes: %w", err)
	}
	return console{input: in, outputs: []*os.File{out, complaints}}, []*os.File{farIn, farOut, farComplaints}, nil
}

func (c console) close() {
	closeAll(c.input)
	closeAll(c.outputs...)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // it may be nil, or closed already
	}
}

// feed passes a client's input on, and returns at its end. What the process does not take is dropped, since a stream
// that nobody reads blocks the others of its connection.
func (c console) feed(from io.Reader) {
	if from != nil {
		_, _ = io.Copy(c.input, from)
		_, _ = io.Copy(io.Discard, from)
	}
}

// followSizes resizes the terminal until the client has gone.
func (c console) followSizes(sizes <-chan remotecommand.TerminalSize) {
	for size := range sizes {
		withDescriptor(c.input, func(descriptor int) {
			_ = unix.IoctlSetWinsize(descriptor, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Height, Col: size.Width})
		})
	}
}

// endOutput has show stop at what a terminal holds now. A job in the background may keep that open for ever.
func (c console) endOutput() {
	if c.isTerminal {
		_ = c.input.SetReadDeadline(time.Now()) // it may be closed already
	}
}

// show copies an output to a client, if that wants it. It closes the output, so a process learns that its client has gone.
func show(to io.Writer, output *os.File) {
	defer output.Close()
	if to == nil {
		to = io.Discard
	}
	_, err := io.Copy(to, output)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	withDescriptor(output, func(descriptor int) {
		rest := make([]byte, os.Getpagesize())
		for {
			count, _ := unix.Read(descriptor, rest) // which fails when nothing is left
			if count <= 0 {
				return
			}
			_, err = to.Write(rest[:count])
			if err != nil {
				return
			}
		}
	})
}

// withDescriptor does nothing if the file is closed. Unlike Fd, it never makes the file blocking.
func withDescriptor(file *os.File, use func(descriptor int)) {
	raw, err := file.SyscallConn()
	if err == nil {
		_ = raw.Control(func(descriptor uintptr) { use(int(descriptor)) })
	}
}
