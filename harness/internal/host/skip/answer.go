package skip

import (
	"encoding/binary"
	"os"
	"runtime/metrics"
	"slices"
	"strconv"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// answer answers the tracer's questions until that has gone.
func (k *Keeper) answer(socket *os.File) {
	defer socket.Close()
	for {
		var question wire.Question
		err := binary.Read(socket, binary.NativeEndian, &question)
		if err != nil {
			return
		}
		switch question.Kind {
		case wire.Due:
			k.timers.fire()
		case wire.IsIdle:
			err = binary.Write(socket, binary.NativeEndian, isIdle())
		case wire.OwnsPort:
			err = binary.Write(socket, binary.NativeEndian, ownsPort(question.Port))
		}
		if err != nil {
			return
		}
	}
}

// isIdle reports whether no other goroutine can run. The tracer has seen all of Tardy's threads asleep, which they also
// are for a moment while Go hands work from one to another.
func isIdle() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() <= 1
}

func ownsPort(port uint16) bool {
	entries, _ := os.ReadDir("/proc/self/fd") // without them the port counts as a stranger's, which is the safe side
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		descriptor, _ := strconv.Atoi(entry.Name())
		address, _ := syscall.Getsockname(descriptor) // most are no sockets
		return wire.AddressOf(address).Port() == port
	})
}
