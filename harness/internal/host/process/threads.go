package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Times is how long something has been on a CPU, and how long it has been ready to run and waiting for one.
type Times struct{ Ran, Waited time.Duration }

// Threads holds the times of some threads since they began, by their ids. It is empty where there is no /proc.
type Threads map[string]Times

// Since returns what all the threads have added to their times. One that has ended meanwhile is left out.
func (t Threads) Since(earlier Threads) Times {
	var sum Times
	for id, times := range t {
		sum.Ran += max(0, times.Ran-earlier[id].Ran)
		sum.Waited += max(0, times.Waited-earlier[id].Waited)
	}
	return sum
}

// OwnThreads returns those of this process.
func OwnThreads() Threads {
	threads := Threads{}
	threads.add("self", false)
	return threads
}

// Threads returns those of the process, and if it is contained those of all its descendants.
func (p *Process) Threads() Threads {
	threads := Threads{}
	threads.add(strconv.Itoa(p.child.root), p.child.root != p.child.pid)
	return threads
}

func (t Threads) add(pid string, descendants bool) {
	folder := "/proc/" + pid + "/task/"
	entries, _ := os.ReadDir(folder) // the process may have just ended
	for _, entry := range entries {
		var times Times
		stat, _ := os.ReadFile(folder + entry.Name() + "/schedstat")
		_, err := fmt.Sscan(string(stat), &times.Ran, &times.Waited)
		if err != nil {
			continue
		}
		t[entry.Name()] = times
		if descendants {
			children, _ := os.ReadFile(folder + entry.Name() + "/children")
			for child := range strings.FieldsSeq(string(children)) {
				t.add(child, true)
			}
		}
	}
}
