package container

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A container's process 1 is its helper, where a container runtime would have the program. This file has what makes
// up for that.

// namedOutput makes the pipe for a container's output in a folder that can stand in for /proc/1/fd. Scripts and hooks
// write there to reach the container's log, and the real folder is the helper's, which is closed to them.
func namedOutput(folder string) (reader, writer *os.File, err error) {
	pipe := filepath.Join(folder, "1")
	err = errors.Join(os.Mkdir(folder, 0o755), syscall.Mkfifo(pipe, 0o600),
		os.Symlink(os.DevNull, filepath.Join(folder, "0")), os.Symlink("1", filepath.Join(folder, "2")))
	if err != nil {
		return nil, nil, err
	}
	reader, err = os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	writer, err = os.OpenFile(pipe, os.O_WRONLY, 0)
	if err != nil {
		return nil, nil, errors.Join(err, reader.Close())
	}
	return reader, writer, nil
}

// DiesUnlikeFirstProcess reports whether the signal would end the main process here, and be ignored under a container
// runtime. There that process has the id 1, and Linux gives such a one only the signals that it handles.
func (c *Container) DiesUnlikeFirstProcess(signal syscall.Signal) bool {
	return !c.sharesProcesses && isUnhandled(c.main, signal)
}

// isUnhandled reports whether the process runs, and neither catches, blocks nor ignores the signal.
//
// Shells and C libraries block every signal for the moment that it takes to start a child, which says nothing of what they
// handle. So a process that blocks them all is believed only if it keeps that up.
func isUnhandled(pid int, signal syscall.Signal) bool {
	const longestStartOfChild = time.Second
	bit := uint64(1) << (signal - 1)
	masks, err := signalMasksOf(pid)
	for began := time.Now(); masks.handled&bit == 0 && masks.blocksAll() && time.Since(began) < longestStartOfChild; {
		time.Sleep(100 * time.Microsecond)
		masks, err = signalMasksOf(pid)
	}
	if err != nil || (masks.handled|masks.blocked)&bit != 0 {
		return false
	}
	// While a process waits for a signal that it has blocked, as an init does, Linux shows that signal as not blocked.
	waitsIn, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", pid)) // not every kernel tells
	return !strings.Contains(string(waitsIn), "sigtimedwait")
}

// signalMasks have a bit for each signal. Those that a process ignores count as handled.
type signalMasks struct{ handled, blocked uint64 }

func signalMasksOf(pid int) (signalMasks, error) {
	var masks signalMasks
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		mask, _ := strconv.ParseUint(value, 16, 64) // most lines hold something else
		switch name {
		case "SigCgt", "SigIgn":
			masks.handled |= mask
		case "SigBlk":
			masks.blocked = mask
		}
	}
	return masks, err
}

func (m signalMasks) blocksAll() bool {
	const standard, unblockable = 1<<31 - 1, 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGSTOP-1)
	return (m.blocked|unblockable)&standard == standard
}
