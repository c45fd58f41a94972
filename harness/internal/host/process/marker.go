package process

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

// Descendants inherit a marker in their environment, by which /proc shows even those that left the process group.
var (
	markerPrefix = "TARDY_PROCESS_" + rand.Text() + "="
	markers      atomic.Int64
)

func newMarker() string { return fmt.Sprint(markerPrefix, markers.Add(1)) }

// killMarked kills every process that has the marker. Without /proc it finds none.
func killMarked(marker string) {
	killed := map[int]bool{}
	for again := true; again; {
		again = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || killed[pid] {
				continue
			}
			if environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(environment, []byte(marker+"\x00")) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				killed[pid], again = true, true // it may have forked since the listing
			}
		}
	}
}
