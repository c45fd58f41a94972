//go:build linux && amd64

package tracer

import "bytes"

// state is what a thread is doing: a letter of its stat file, or a kind of sleep that its wchan file tells.
type state byte

const (
	running state = 'R'
	asleep  state = 'S'
	ended   state = 'Z'
	traced  state = 't'
	inFutex state = 'f'
	inEpoll state = 'e'
	// mayNap is asleep in nanosleep, or in a function that the kernel does not name.
	mayNap state = 'n'
)

func (s state) isAsleep() bool { return s == asleep || s == inFutex || s == inEpoll || s == mayNap }

// stateFiles are those of one thread.
type stateFiles struct{ wchan, stat *procFile }

func openState(folder string) *stateFiles {
	return &stateFiles{wchan: openToRead(folder + "wchan"), stat: openToRead(folder + "stat")}
}

func (f *stateFiles) close() {
	f.wchan.close()
	f.stat.close()
}

// state asks wchan first, which takes a third of the time. It names the kernel's function in which a thread sleeps,
// and has "0" for one that can run, or if the kernel does not tell.
func (f *stateFiles) state() state {
	var buffer [64]byte
	length, _ := f.wchan.readAt(buffer[:], 0) // the thread may have ended
	function := buffer[:length]
	switch {
	case bytes.Contains(function, []byte("futex_wait")), bytes.Contains(function, []byte("futex_do_wait")):
		return inFutex
	case bytes.HasPrefix(function, []byte("ep_poll")), bytes.HasPrefix(function, []byte("do_epoll_wait")):
		return inEpoll
	case string(function) == "do_wait":
		return asleep
	}
	isOtherCall := length > 1 && !bytes.Contains(function, []byte("nanosleep"))
	length, _ = f.stat.readAt(buffer[:], 0)
	if length == 0 {
		return ended
	}
	// The state follows the name, which is in brackets and may hold anything.
	letter := state(buffer[bytes.LastIndexByte(buffer[:length], ')')+2])
	if letter == asleep && !isOtherCall {
		return mayNap
	}
	return letter
}
