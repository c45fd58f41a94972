//go:build linux && amd64

package tracer

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

type thread struct {
	id      int
	process *process
	files   *stateFiles
	// inFutexAt is its process's usedCPU when it was last seen, if that was in a futex, and else -1.
	inFutexAt time.Duration
	// sleep is its last call with a timeout, from which it may have returned since.
	sleep *sleep
	// onReturn, if set, is given the result of the call that it is in.
	onReturn func(result int64)
	// isInterrupted says that it has been told to stop, and isPaused that a signal has stopped its process.
	isInterrupted, isPaused bool
}

type process struct {
	id   int
	role wire.Role
	// memory is nil until its first exec. vdso is where that is in it, once it has been patched.
	memory *procFile
	vdso   int64
	// isLost says that it does something that the clock cannot follow.
	isLost bool
	// hasChildren says that it has started another process at some time.
	hasChildren bool
	sysmon      sysmon
	// seen and usedCPU are from the last look.
	seen    sleepers
	usedCPU time.Duration

	// timers holds those that send signals, by their ids.
	timers map[int32]*signalTimer
	// ports holds those that it listens on, and connections the descriptors that may lead outside.
	ports       map[uint16]bool
	connections map[int]*connection
	// networks holds those in which it has connected or accepted.
	networks []*network
}

// sleepers says what the last look found a process's threads in, other than futexes.
type sleepers struct{ inEpoll, inOtherCall bool }

func procPath(id int, file string) string { return fmt.Sprintf("/proc/%d/task/%[1]d/%s", id, file) }

// readProc returns "" for a thread that has ended.
func readProc(id int, file string) string { return readFile(procPath(id, file)) }

func readFile(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func statusField(status, name string) int {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	var value int
	_, _ = fmt.Sscan(rest, &value) // 0 for a thread that has ended
	return value
}

// thread returns the thread, which is new if this is the first that is heard of it.
func (t *tracer) thread(tid int) *thread {
	th := t.threads[tid]
	if th != nil {
		return th
	}
	status := readProc(tid, "status")
	pid := cmp.Or(statusField(status, "Tgid"), tid)
	if t.processes[pid] == nil {
		t.processes[pid] = t.newProcess(pid, t.processes[statusField(status, "PPid")])
	}
	th = &thread{id: tid, process: t.processes[pid], files: openState(procPath(tid, "")), inFutexAt: -1}
	t.threads[tid] = th
	return th
}

// newProcess is called while the parent is stopped in its fork, so that is still alive unless it was killed.
func (t *tracer) newProcess(pid int, parent *process) *process {
	p := &process{id: pid, timers: map[int32]*signalTimer{}, ports: map[uint16]bool{}, connections: map[int]*connection{}}
	if parent == nil {
		return p
	}
	parent.hasChildren = true
	p.role = parent.role
	p.vdso = parent.vdso
	p.isLost = parent.isLost
	maps.Copy(p.ports, parent.ports)
	maps.Copy(p.connections, parent.connections)
	t.openMemory(p)
	t.tellOffset(p)
	return p
}

func (t *tracer) openMemory(p *process) {
	p.memory.close()
	var err error
	p.memory, err = openProc(procPath(p.id, "mem"), unix.O_RDWR)
	if errors.Is(err, fs.ErrPermission) {
		t.cannotFollow(p, "does not let its memory be read")
	}
}

// cloned takes in the new thread or process, unless that has been heard of, or has even ended, before its parent.
func (t *tracer) cloned(parent *thread) {
	tid, err := unix.PtraceGetEventMsg(parent.id)
	if err == nil && t.threads[int(tid)] == nil && isChild(int(tid)) {
		t.thread(int(tid))
	}
}

// isChild reports whether the tracer is still to hear of the thread's end.
func isChild(tid int) bool {
	return unix.Waitid(unix.P_PID, tid, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) == nil
}

// executed follows an exec, which leaves one thread, and of the timers only the alarm.
func (t *tracer) executed(th *thread) {
	former, err := unix.PtraceGetEventMsg(th.id)
	if err == nil && int(former) != th.id {
		t.forget(int(former))
	}
	th.sleep = nil
	p := th.process
	p.isLost = false
	p.sysmon = sysmon{}
	maps.DeleteFunc(p.timers, func(id int32, _ *signalTimer) bool { return id != alarmTimer })
	t.openMemory(p)
	t.patchClocks(th)
}

// forget follows the end of a thread. That of a process's first thread is reported after all the others'.
func (t *tracer) forget(tid int) {
	th := t.threads[tid]
	if th == nil {
		return
	}
	th.files.close()
	if th.process.sysmon.thread == th {
		th.process.sysmon = sysmon{}
	}
	delete(t.threads, tid)
	t.restless = nil
	if th.process.id == tid {
		th.process.memory.close()
		delete(t.processes, tid)
		t.networks.mayHaveChanged(nil)
		t.exited = append(t.exited, tid)
	}
}

func (p *process) name() string { return strings.TrimSpace(readProc(p.id, "comm")) }

// load fills two words from the process's memory, and reports whether they were there.
func (p *process) load(address uint64, first, second *int64) bool {
	var words [2]int64
	isThere := p.loadAll(address, words[:])
	*first, *second = words[0], words[1]
	return isThere
}

func (p *process) loadAll(address uint64, words []int64) bool {
	raw := make([]byte, 8*len(words))
	length, _ := p.memory.readAt(raw, int64(address)) // a bad pointer is the program's own problem
	for i := range words {
		words[i] = int64(binary.NativeEndian.Uint64(raw[8*i:]))
	}
	return length == len(raw)
}

// store does nothing with a null pointer, which is how a call says that it does not want a result.
func (p *process) store(address uint64, words ...int64) {
	raw, _ := binary.Append(nil, binary.NativeEndian, words) // they have a fixed size
	p.write(address, raw)
}

func (p *process) write(address uint64, raw []byte) {
	if address != 0 {
		_, _ = p.memory.writeAt(raw, int64(address)) // a bad pointer is the program's own problem
	}
}

// loadTime reads a struct timespec, or with a microsecond as the unit a struct timeval. It reports whether that is valid.
func (p *process) loadTime(address uint64, unit time.Duration) (time.Duration, bool) {
	var seconds, rest int64
	isThere := address != 0 && p.load(address, &seconds, &rest)
	isValid := isThere && seconds >= 0 && rest >= 0 && rest < int64(time.Second/unit)
	return time.Duration(min(seconds, int64(wire.Never/time.Second)))*time.Second + time.Duration(rest)*unit, isValid
}

func (p *process) storeTime(address uint64, value, unit time.Duration) {
	p.store(address, int64(value/time.Second), int64(value%time.Second/unit))
}

// withFile calls use with a copy of one of a process's descriptors, unless that is not open.
func withFile(pid, descriptor int, use func(copied int)) error {
	handle, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	copied, err := unix.PidfdGetfd(handle, descriptor, 0)
	if err != nil {
		return err
	}
	defer unix.Close(copied)
	use(copied)
	return nil
}

// withArgument calls use with a copy of the descriptor that is a call's first argument.
func (t *tracer) withArgument(c *call, use func(copied int)) {
	err := withFile(c.process.id, c.descriptor(), use)
	if err == nil {
		return
	}
	_, whyNotOpen := os.Lstat(procPath(c.id, fmt.Sprint("fd/", c.descriptor())))
	if !errors.Is(whyNotOpen, fs.ErrNotExist) {
		t.cannotFollow(c.process, "has timers or sockets that Tardy may not look at (pidfd_getfd: "+err.Error()+")")
	}
}
