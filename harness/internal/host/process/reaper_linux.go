package process

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A reaper is the parent of one program. Linux hands it each descendant whose own parent has ended, so it finds them
// all, whatever they have done to their session, their title or their environment.
const reaperName = "tardy-reaper"

// outputDescriptor is where the reaper has the pipe for the program's output.
const outputDescriptor = 3

// The reaper takes over before main, so that any binary with this package in it can be one, a test binary too.
func init() {
	if len(os.Args) == 1 && os.Args[0] == reaperName {
		runReaper()
		syscall.Exit(0)
	}
}

type startReport struct {
	PID   int
	Errno syscall.Errno
}

// runReaper reads a command from standard input. It reports the start, and when all has ended the wait status.
func runReaper() {
	var c command
	err := gob.NewDecoder(os.Stdin).Decode(&c)
	if err != nil {
		return
	}
	// A report that finds Tardy gone must not end the reaper before its work is done. Unlike an ignored signal, a
	// handled one is not passed on to the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	reports := gob.NewEncoder(os.Stdout)
	pid, err := adoptAndStart(c)
	if err != nil {
		report := startReport{Errno: syscall.EINVAL}
		errors.As(err, &report.Errno)
		_ = reports.Encode(report)
		return
	}
	_ = reports.Encode(startReport{PID: pid})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // which ends when Tardy does, however that comes
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}()
	status := reapUntil(pid)
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	endDescendants()
	_ = reports.Encode(status)
}

func adoptAndStart(c command) (int, error) {
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err != nil {
		return 0, err
	}
	syscall.CloseOnExec(outputDescriptor)
	output := os.NewFile(outputDescriptor, "output")
	defer output.Close()
	start := func() (int, error) {
		started, err := startDirectly(c, output, nil)
		return started.pid, err
	}
	if c.StopAfter > 0 {
		return StartStopped(c.StopAfter, start)
	}
	return start()
}

// reapUntil collects the orphans that end before the program does.
func reapUntil(pid int) syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		if ended == pid || errors.Is(err, syscall.ECHILD) {
			return status
		}
	}
}

// endDescendants kills one generation after another, since each becomes the reaper's when its parent dies.
func endDescendants() {
	for {
		ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if ended != 0 {
			continue
		}
		if killChildren() == 0 {
			return // what is left belongs to another user
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil)
	}
}

func killChildren() (killed int) {
	entries, _ := os.ReadDir("/proc")
	self := strconv.Itoa(os.Getpid())
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		_, parent := statusOf("/proc/" + entry.Name())
		if err != nil || parent != self {
			continue
		}
		err = syscall.Kill(pid, syscall.SIGKILL)
		if err == nil {
			killed++
		}
	}
	return killed
}
