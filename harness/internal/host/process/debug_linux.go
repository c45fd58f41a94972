package process

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// StartStopped calls start, which must ask for ptrace, and leaves the new process stopped before the first instruction
// after that many execs. Nobody traces it then, so a debugger can attach.
func StartStopped(execs int, start func() (pid int, err error)) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid, err := start()
	for err == nil {
		var status syscall.WaitStatus
		_, err = syscall.Wait4(pid, &status, 0, nil)
		switch {
		case err != nil:
		case !status.Stopped():
			return 0, fmt.Errorf("it %s before it could be stopped for a debugger", ExitOf(status))
		case status.StopSignal() != syscall.SIGTRAP:
			err = syscall.PtraceCont(pid, int(status.StopSignal()))
		case execs > 1:
			execs--
			err = syscall.PtraceCont(pid, 0)
		default:
			_ = unix.Kill(pid, unix.SIGSTOP) // detaching fails too if it is gone
			return pid, syscall.PtraceDetach(pid)
		}
	}
	return 0, err
}

// FirstChild returns the id of a child of the process, or 0.
func FirstChild(pid int) int {
	folder := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(folder) // the process may have just ended
	for _, thread := range threads {
		children, _ := os.ReadFile(folder + thread.Name() + "/children")
		first, _, _ := strings.Cut(string(children), " ")
		child, err := strconv.Atoi(first)
		if err == nil {
			return child
		}
	}
	return 0
}
