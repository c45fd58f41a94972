package image

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The real-time signals, as the C library numbers them.
const firstRealTime, lastRealTime = 34, 64

// StopSignal returns the signal that asks the image's program to stop.
func (i Image) StopSignal() (syscall.Signal, error) {
	if i.Config.StopSignal == "" {
		return syscall.SIGTERM, nil
	}
	name := strings.TrimPrefix(strings.ToUpper(i.Config.StopSignal), "SIG")
	number, err := strconv.Atoi(name)
	if err != nil {
		number = int(unix.SignalNum("SIG" + name))
	}
	for prefix, base := range map[string]int{"RTMIN": firstRealTime, "RTMAX": lastRealTime} {
		rest, isRealTime := strings.CutPrefix(name, prefix)
		offset, err := strconv.Atoi(rest)
		if isRealTime && (err == nil || rest == "") {
			number = base + offset
		}
	}
	if number < 1 || number > lastRealTime {
		return 0, fmt.Errorf("the image's STOPSIGNAL %q is no signal", i.Config.StopSignal)
	}
	return syscall.Signal(number), nil
}
