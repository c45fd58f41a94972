package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Times is how long something has been on a CPU, and how long it has been ready to run and waiting for one.
type Times struct {
	Ran, Waited time.Duration
	// Awake says that it is running, or waiting for a CPU or the disk. Linux counts a wait only once that is over.
	Awake bool
}

// Threads holds the times of some threads since they began, by their ids. It is empty where there is no /proc.
type Threads map[string]Times

// Since returns what all the threads have added to their times. One that has ended meanwhile is left out.
func (t Threads) Since(earlier Threads) Times {
	var sum Times
	for id, times := range t {
		sum.Ran += max(0, times.Ran-earlier[id].Ran)
		sum.Awake = sum.Awake || times.Awake
		sum.Waited += max(0, times.Waited-earlier[id].Waited)
	}
	return sum
}

// OwnThreads returns the threads of this process.
func OwnThreads() Threads {
	threads := Threads{}
	threads.add("self", false)
	return threads
}

// Threads returns the threads of the process, without those of its children.
func (p *Process) Threads() Threads {
	threads := Threads{}
	threads.add(strconv.Itoa(p.PID()), false)
	return threads
}

// ThreadsUnder returns the threads of a process and all its descendants.
func ThreadsUnder(pid int) Threads {
	threads := Threads{}
	threads.add(strconv.Itoa(pid), true)
	return threads
}

func (t Threads) add(pid string, descendants bool) {
	folder := "/proc/" + pid + "/task/"
	entries, _ := os.ReadDir(folder) // the process may have just ended
	for _, entry := range entries {
		var times Times
		stat := readProc(folder + entry.Name() + "/schedstat")
		_, err := fmt.Sscan(string(stat), &times.Ran, &times.Waited)
		if err != nil {
			continue
		}
		if descendants {
			state, _ := statusOf(folder + entry.Name())
			times.Awake = state == "R" || state == "D"
		}
		t[entry.Name()] = times
		if descendants {
			children := readProc(folder + entry.Name() + "/children")
			for child := range strings.FieldsSeq(string(children)) {
				t.add(child, true)
			}
		}
	}
}

// readProc returns nothing for a thread that has ended. os.ReadFile makes more than twice the system calls, and the
// meter reads hundreds of these files ten times a second.
func readProc(path string) (content []byte) {
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(file)
	var buffer [512]byte
	for {
		length, _ := syscall.Read(file, buffer[:])
		content = append(content, buffer[:max(0, length)]...)
		if length < len(buffer) {
			return content
		}
	}
}

// statusOf returns the state and the parent of a process or a thread, given its folder under /proc.
func statusOf(folder string) (state, parent string) {
	stat := readProc(folder + "/stat")
	// The name before them is in brackets, and may hold anything.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return "", ""
	}
	return string(fields[0]), string(fields[1])
}

// FirstChild returns the id of a child of the process, or 0. Only Linux tells.
func FirstChild(pid int) int {
	children := childrenOf(strconv.Itoa(pid))
	if len(children) == 0 {
		return 0
	}
	return children[0]
}

// childrenOf takes the name of a process's folder under /proc. Linux lists each child under the thread that started it.
func childrenOf(pid string) (children []int) {
	folder := "/proc/" + pid + "/task/"
	threads, _ := os.ReadDir(folder) // the process may have just ended
	for _, thread := range threads {
		for word := range strings.FieldsSeq(string(readProc(folder + thread.Name() + "/children"))) {
			child, err := strconv.Atoi(word)
			if err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}
