//go:build linux && amd64

package tracer

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// isAsleep reports whether the thread has nothing to do. It also notes in its process's seen what kind of call it sleeps in.
func (th *thread) isAsleep() bool {
	if th.isParked() || th.staysInFutex() {
		return true
	}
	state := th.files.state()
	th.inFutexAt = -1
	if state == inFutex {
		th.inFutexAt = th.process.usedCPU
	}
	seen := &th.process.seen
	seen.inEpoll = seen.inEpoll || state == inEpoll
	seen.inOtherCall = seen.inOtherCall || state != inEpoll && state != inFutex
	isPaused := state == traced && th.isPaused && th.process.role != wire.Server
	return !th.isInterrupted && (state.isAsleep() && !th.isOversleeping() || state == ended || isPaused)
}

// staysInFutex spares the look at most threads of a Go program that has not run. Its futexes are its own, and a signal
// goes to its first thread, which blocks none.
func (th *thread) staysInFutex() bool {
	p := th.process
	return p.sysmon.thread != nil && th.id != p.id && th.sleep == nil && !th.isInterrupted && th.inFutexAt == p.usedCPU
}

// isOversleeping finds a sleep that is due, and that the kernel has yet to end. That is late by the thread's timer
// slack, and by however long the thread waited for a CPU before it began the sleep.
func (th *thread) isOversleeping() bool {
	if th.sleep == nil || !th.sleep.isDue {
		return false
	}
	if th.mayBeInSleep() {
		return true
	}
	th.sleep = nil
	return false
}

// isIdle reports whether nobody can run. Threads are looked at one by one, so one that is seen late could have woken
// one that was seen early. It would have used some CPU time for that, so no process may have used any meanwhile.
func (t *tracer) isIdle() bool {
	if t.restless != nil && !t.restless.isAsleep() {
		return false
	}
	if t.restlessInTardy != nil && t.restlessInTardy.state() == running {
		return false
	}
	used, usedByTardy := t.usedCPU(), wire.Read(cpuClock(t.tardy))
	if usedByTardy != t.usedByTardy {
		t.usedByTardy = usedByTardy
		t.networks.mayHaveChanged(nil)
	}
	// The network comes before the look at all threads, since a timer of the kernel's that fires meanwhile wakes one.
	if t.isStillRestless() || !t.isNetworkIdle() || !t.isTardyIdle(usedByTardy) {
		return false
	}
	for _, p := range t.processes {
		p.seen = sleepers{}
	}
	for _, th := range t.threads {
		if !th.isAsleep() {
			t.restless = th
			return false
		}
	}
	return !t.resumeNeededSysmons() && !t.isAnyReaping() && !t.needsRealPace() && t.usedCPU() == used && !hasNews()
}

// isStillRestless spares most whole looks that would be in vain, by one at the process that was last seen awake.
func (t *tracer) isStillRestless() bool {
	if t.restless == nil {
		return false
	}
	for _, th := range t.threads {
		if th.process == t.restless.process && !th.isAsleep() {
			t.restless = th
			return true
		}
	}
	return false
}

// isAnyReaping finds a thread that only seems asleep. Linux gives it that state for all the time in which it cleans up
// after a child, even while it waits for a CPU. Its syscall file tells the truth, and costs more to read.
func (t *tracer) isAnyReaping() bool {
	if len(t.exited) == 0 {
		return false
	}
	zombies := slices.DeleteFunc(slices.Clone(t.exited), func(pid int) bool { return unix.Kill(pid, 0) != nil })
	for _, th := range t.threads {
		if th.process.hasChildren && strings.HasPrefix(readProc(th.id, "syscall"), "running") {
			return true
		}
	}
	t.exited = zombies
	return false
}

func cpuClock(pid int) int32 { return int32(^pid<<3 | 2) }

// usedCPU also notes the networks in which a process that has run may have used a socket.
func (t *tracer) usedCPU() time.Duration {
	var sum time.Duration
	for pid, p := range t.processes {
		used := wire.Read(cpuClock(pid))
		if used != p.usedCPU {
			p.usedCPU = used
			t.networks.mayHaveChanged(p.networks)
		}
		sum += used
	}
	return sum
}

// hasNews reports whether a stop or an exit is waiting to be taken.
func hasNews() bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
	return err == nil && info.Signo != 0
}

// isTardyIdle reports whether Tardy's process, which has the proxy and etcd, is idle. Tardy is not traced, since the tracer is its child.
func (t *tracer) isTardyIdle(used time.Duration) bool {
	folder := fmt.Sprintf("/proc/%d/task/", t.tardy)
	sleeping, isAnyNapping := 0, false
	for _, files := range t.tardyThreads {
		state := files.state()
		isAnyNapping = isAnyNapping || state == mayNap
		if state.isAsleep() {
			sleeping++
		} else if state != ended {
			t.restlessInTardy = files
			return false
		}
	}
	var info unix.Stat_t
	_ = unix.Stat(folder, &info) // without Tardy the tracer is about to exit
	const ownLinks = 2           // and one more for each thread
	if sleeping != int(info.Nlink)-ownLinks {
		t.findTardyThreads(folder)
		return false
	}
	// Go's sysmon naps for as long as any goroutine can run. Otherwise the question would only wake Tardy for nothing.
	return wire.Read(cpuClock(t.tardy)) == used && (!isAnyNapping || t.ask(wire.Question{Kind: wire.IsIdle}))
}

func (t *tracer) findTardyThreads(folder string) {
	for _, files := range t.tardyThreads {
		files.close()
	}
	t.tardyThreads = nil
	t.restlessInTardy = nil
	entries, _ := os.ReadDir(folder) // without Tardy the tracer is about to exit
	for _, entry := range entries {
		t.tardyThreads = append(t.tardyThreads, openState(folder+entry.Name()+"/"))
	}
}

func (t *tracer) ask(question wire.Question) bool {
	answer, _ := wire.Ask(t.questions, question) // without Tardy the tracer is about to exit
	return answer
}
