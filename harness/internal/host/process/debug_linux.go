package process

import (
	"fmt"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// StartStopped calls start, which must ask for ptrace, and leaves the new process stopped before the first instruction.
// Nobody traces it then, so a debugger can attach.
func StartStopped(start func() (pid int, err error)) (int, error) {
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
		default:
			_ = unix.Kill(pid, unix.SIGSTOP) // detaching fails too if it is gone
			return pid, syscall.PtraceDetach(pid)
		}
	}
	return 0, err
}
