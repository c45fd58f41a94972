package process

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// SignalDescendants sends a signal to all the processes below this one.
func SignalDescendants(signal syscall.Signal) {
	for _, pid := range descendantsOf("self") {
		_ = syscall.Kill(pid, signal) // it may have just ended
	}
}

func descendantsOf(pid string) (all []int) {
	for _, child := range childrenOf(pid) {
		all = append(append(all, child), descendantsOf(strconv.Itoa(child))...)
	}
	return all
}

// EndDescendants is for a subreaper, to which Linux hands each descendant whose own parent has ended. It kills one
// generation after another, and so finds them all, whatever they have done to their session, title or environment.
func EndDescendants() {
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
