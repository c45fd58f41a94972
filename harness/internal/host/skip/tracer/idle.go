//go:build linux && amd64

package tracer

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// The states of a thread that matter here.
const (
	running = 'R'
	asleep  = 'S'
	ended   = 'Z'
	traced  = 't'
)

// state reads a thread's stat file.
func (f *procFile) state() byte {
	var buffer [64]byte
	length, _ := f.readAt(buffer[:], 0) // the thread may have ended
	if length == 0 {
		return ended
	}
	// The state follows the name, which is in brackets and may hold anything.
	return buffer[bytes.LastIndexByte(buffer[:length], ')')+2]
}

func (th *thread) isAsleep() bool {
	state := th.stat.state()
	isPaused := state == traced && th.isPaused && th.process.role != wire.Server
	return !th.isInterrupted && (state == asleep && !th.isOversleeping() || state == ended || isPaused)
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
	// The network comes first, since a timer of the kernel's that fires meanwhile wakes a thread.
	if !t.isNetworkIdle() || !t.isTardyIdle(usedByTardy) {
		return false
	}
	for _, th := range t.threads {
		if !th.isAsleep() {
			t.restless = th
			return false
		}
	}
	return !t.isAnyReaping() && !t.needsRealPace() && t.usedCPU() == used && !hasNews()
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

func (t *tracer) usedCPU() time.Duration {
	var sum time.Duration
	for pid := range t.processes {
		sum += wire.Read(cpuClock(pid))
	}
	return sum
}

// hasNews reports whether a stop or an exit is waiting to be taken.
func hasNews() bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
	return err == nil && info.Signo != 0
}

// isTardyIdle stands for the proxy and etcd. Tardy is not traced, since it serves several control planes.
func (t *tracer) isTardyIdle(used time.Duration) bool {
	folder := fmt.Sprintf("/proc/%d/task/", t.tardy)
	sleeping := 0
	for _, stat := range t.tardyThreads {
		state := stat.state()
		if state == asleep {
			sleeping++
		} else if state != ended {
			t.restlessInTardy = stat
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
	return wire.Read(cpuClock(t.tardy)) == used && t.ask(wire.Question{Kind: wire.IsIdle})
}

func (t *tracer) findTardyThreads(folder string) {
	for _, stat := range t.tardyThreads {
		stat.close()
	}
	t.tardyThreads = nil
	t.restlessInTardy = nil
	entries, _ := os.ReadDir(folder) // without Tardy the tracer is about to exit
	for _, entry := range entries {
		t.tardyThreads = append(t.tardyThreads, openStat(folder+entry.Name()+"/stat"))
	}
}

func (t *tracer) ask(question wire.Question) bool {
	answer, _ := wire.Ask(t.questions, question) // without Tardy the tracer is about to exit
	return answer
}
