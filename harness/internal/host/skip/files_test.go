//go:build linux && amd64

package skip_test

import (
	"fmt"
	"os"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// timesOf returns when the file was modified, as each call tells it.
func timesOf(path string) map[string]time.Time {
	file := must(os.Open(path))
	defer file.Close()
	var byPath, byDescriptor, byOldCall, ofLink unix.Stat_t
	var extended unix.Statx_t
	check(unix.Stat(path, &byPath))
	check(unix.Fstat(int(file.Fd()), &byDescriptor))
	check(unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BASIC_STATS, &extended))
	name := must(unix.BytePtrFromString(path))
	_, _, _ = unix.Syscall(unix.SYS_STAT, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&byOldCall)), 0)
	_, _, _ = unix.Syscall(unix.SYS_LSTAT, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&ofLink)), 0)
	return map[string]time.Time{
		"newfstatat": time.Unix(byPath.Mtim.Unix()), "fstat": time.Unix(byDescriptor.Mtim.Unix()),
		"stat": time.Unix(byOldCall.Mtim.Unix()), "lstat": time.Unix(ofLink.Mtim.Unix()),
		"statx": time.Unix(extended.Mtime.Sec, int64(extended.Mtime.Nsec)),
	}
}

func expectModified(path string, from, to time.Time) error {
	for call, got := range timesOf(path) {
		if got.Before(from) || got.After(to) {
			return fmt.Errorf("%s says that %s was modified at %s; want from %s to %s", call, path, got, from, to)
		}
	}
	return nil
}

// writeFiles looks at its files only at the end, when many jumps have come between them.
func writeFiles([]string) error {
	const margin = 2 * time.Second // for kernels whose times of files are coarse
	var began, ended [20]time.Time
	for i := range began {
		time.Sleep(time.Minute)
		began[i] = time.Now()
		check(os.WriteFile(fmt.Sprint(i), nil, 0o600))
		ended[i] = time.Now()
	}
	time.Sleep(time.Minute)
	for i := range began {
		check(expectModified(fmt.Sprint(i), began[i].Add(-margin), ended[i].Add(margin)))
	}
	check(os.WriteFile("fresh", nil, 0o600))
	first := timesOf("fresh")["stat"]
	time.Sleep(time.Hour)
	return expectModified("fresh", first, first)
}

// setTimes gives a file times that the kernel's clock is about to reach, or that the skipping clock has jumped over.
func setTimes([]string) error {
	check(os.WriteFile("file", nil, 0o600))
	name := must(unix.BytePtrFromString("file"))
	began := time.Now().Truncate(time.Second)
	time.Sleep(time.Hour)
	for i, set := range []func(time.Time){
		func(to time.Time) { check(os.Chtimes("file", time.Time{}, to)) },
		func(to time.Time) { check(unix.Utime("file", &unix.Utimbuf{Modtime: to.Unix()})) },
		func(to time.Time) { check(unix.Futimesat(unix.AT_FDCWD, "file", []unix.Timeval{{}, {Sec: to.Unix()}})) },
		func(to time.Time) {
			_, _, _ = unix.Syscall(unix.SYS_UTIMES, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&[2]unix.Timeval{1: {Sec: to.Unix()}})), 0)
		},
	} {
		for _, ahead := range []time.Duration{-time.Hour, time.Second, 30 * time.Minute, 24 * time.Hour} {
			to := began.Add(ahead + time.Duration(i)*time.Second)
			set(to)
			time.Sleep(time.Minute)
			check(expectModified("file", to, to))
		}
	}
	before := time.Now()
	check(unix.UtimesNano("file", nil))
	return expectModified("file", before.Add(-time.Second), time.Now())
}

func TestTheTimesOfFilesAreOnTheClock(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"write files", "set times"} {
		cmd := program(name)
		cmd.Dir = t.TempDir()
		b.start(cmd)()
	}
}
