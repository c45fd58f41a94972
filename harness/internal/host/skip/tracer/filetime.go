//go:build linux && amd64

package tracer

import (
	"slices"
	"sort"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// fileTimes turns the times that the kernel gives to files into times on the clock. A file's time is moved by the
// offset that the clock had when the file got it, so it stays the same however often the clock jumps afterwards.
type fileTimes struct {
	// eras has one entry for each jump, with the earliest first.
	eras []era
	// chosen holds the times that programs have given to files. Those are on the clock already.
	chosen map[time.Duration]bool
	// stamp returns a time that the kernel has just given to a file. No file gets an earlier one afterwards.
	stamp func() time.Duration
	// latestShown is the latest of the kernel's times that a program has been told of.
	latestShown time.Duration
	// idleSince is a stamp from after the last stop or jump, or 0.
	idleSince time.Duration
	// blur is how much has been skipped that the latest era's files may or may not have been written before.
	blur time.Duration
}

// era says that from one of the kernel's times on, files have this offset.
type era struct{ from, offset time.Duration }

const (
	// mostBlur is how much younger than it is a file can seem.
	mostBlur = time.Second
	// mostEras is more than the jumps of a trial.
	mostEras = 1 << 20
)

func newFileTimes() (*fileTimes, error) {
	file, err := unix.MemfdCreate("stamp", unix.MFD_CLOEXEC)
	return &fileTimes{chosen: map[time.Duration]bool{}, stamp: func() time.Duration {
		var info unix.Stat_t
		// Neither call can fail on a file of its own.
		_, _, _ = unix.RawSyscall6(unix.SYS_UTIMENSAT, uintptr(file), 0, 0, 0, 0, 0)
		_, _, _ = unix.RawSyscall(unix.SYS_FSTAT, uintptr(file), uintptr(unsafe.Pointer(&info)), 0)
		return time.Duration(info.Mtim.Nano())
	}}, err
}

// admit records a jump to an offset, unless files from before and after it could then not be told apart.
//
// From Linux 6.13 on each stamp is later than the one before, and no jump has to wait. Earlier kernels give all files
// the same time for a tick of a few milliseconds. There a jump waits for the next tick, unless it is short and no
// program has seen a time from this one.
func (f *fileTimes) admit(length, offset time.Duration) bool {
	if f.idleSince == 0 {
		f.idleSince = f.stamp()
	}
	from := f.stamp()
	last := len(f.eras) - 1
	if last < 0 || f.eras[last].from != from {
		f.blur = 0
	}
	if from == f.idleSince {
		if f.latestShown == from || f.blur+length > mostBlur {
			return false
		}
		f.blur += length
	}
	f.idleSince = 0
	if last >= 0 {
		from = max(from, f.eras[last].from) // the machine's date may have been set back
	}
	f.eras = append(f.eras, era{from, offset})
	if len(f.eras) > mostEras {
		f.thinOut()
	}
	return true
}

// thinOut limits the memory of a long run. It drops every other era of the older half, whose trials are long over.
func (f *fileTimes) thinOut() {
	half := len(f.eras) / 2
	for i := range half / 2 {
		f.eras[i] = f.eras[2*i]
	}
	f.eras = slices.Delete(f.eras, half/2, half)
}

func (f *fileTimes) onClock(stamp time.Duration) time.Duration {
	// The kernel gives no file a time in the future, so somebody outside has chosen it.
	if f.chosen[stamp] || stamp > wire.Read(unix.CLOCK_REALTIME) {
		return stamp
	}
	f.latestShown = max(f.latestShown, stamp)
	later := sort.Search(len(f.eras), func(i int) bool { return f.eras[i].from > stamp })
	if later == 0 {
		return stamp
	}
	return stamp + f.eras[later-1].offset
}

// move changes a time in place. It leaves alone those that are too far away for a time.Duration.
func (f *fileTimes) move(seconds, nanoseconds *int64) {
	if *seconds > 0 && *seconds < int64(wire.Never/time.Second) {
		moved := f.onClock(time.Duration(*seconds)*time.Second + time.Duration(*nanoseconds))
		*seconds, *nanoseconds = int64(moved/time.Second), int64(moved%time.Second)
	}
}

// Where the times are in a struct stat and in a struct statx, and how many follow each other there. In the latter the
// nanoseconds have 32 bits, and are followed by 32 that are zero, so both can be read as a struct timespec.
const (
	timesInStat, countInStat   = unsafe.Offsetof(unix.Stat_t{}.Atim), 3
	timesInStatx, countInStatx = unsafe.Offsetof(unix.Statx_t{}.Atime), 4
)

// tellsTimes returns the handler of a call that fills the struct to which an argument points.
func tellsTimes(argument int, at uintptr, count int) func(*tracer, *call) {
	return func(t *tracer, c *call) {
		address := c.args[argument] + uint64(at)
		c.onReturn = func(result int64) {
			words := make([]int64, 2*count)
			if result != 0 || !c.process.loadAll(address, words) {
				return
			}
			for pair := range slices.Chunk(words, 2) {
				t.fileTimes.move(&pair[0], &pair[1])
			}
			c.process.store(address, words...)
		}
	}
}

// setsTimes returns the handler of a call with an argument that points to two times, whose fractions are in that unit.
func setsTimes(argument int, unit time.Duration) func(*tracer, *call) {
	return func(t *tracer, c *call) {
		for i := range uint64(2) {
			chosen, isValid := c.process.loadTime(c.args[argument]+i*timeSize, unit) // UTIME_NOW and UTIME_OMIT are not
			if isValid {
				t.fileTimes.choose(chosen)
			}
		}
	}
}

func (t *tracer) utime(c *call) {
	var accessed, modified int64
	if c.process.load(c.args[1], &accessed, &modified) {
		t.fileTimes.choose(time.Duration(accessed) * time.Second)
		t.fileTimes.choose(time.Duration(modified) * time.Second)
	}
}

// choose need not remember a time from before the first jump, such as those in an archive that is being unpacked.
func (f *fileTimes) choose(chosen time.Duration) {
	if len(f.eras) > 0 && chosen >= f.eras[0].from || chosen > wire.Read(unix.CLOCK_REALTIME) {
		f.chosen[chosen] = true
	}
}
