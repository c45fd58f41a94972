//go:build linux && amd64

package tracer

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// procFile is a file under /proc that is used before each jump. It is kept open while the tracer has descriptors to
// spare, and is otherwise opened for each use.
type procFile struct {
	path  string
	flags int
	// descriptor is -1 unless it is kept open.
	descriptor int
}

// spareDescriptors are left for the files that are opened only for a moment.
const spareDescriptors = 64

// openProc returns a file that can be used in spite of an error. Each use then fails.
func openProc(path string, flags int) (*procFile, error) {
	f := &procFile{path: path, flags: flags | unix.O_CLOEXEC}
	var err error
	f.descriptor, err = unix.Open(path, f.flags, 0)
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // without a limit nothing is kept open
	// Linux gives out the lowest free descriptor, so this one tells how many are in use.
	if uint64(f.descriptor+spareDescriptors) >= limit.Cur {
		f.close()
	}
	return f, err
}

func openToRead(path string) *procFile {
	f, _ := openProc(path, unix.O_RDONLY) // the thread may have ended
	return f
}

func (f *procFile) close() {
	if f != nil && f.descriptor >= 0 {
		_ = unix.Close(f.descriptor)
		f.descriptor = -1
	}
}

func (f *procFile) readAt(buffer []byte, at int64) (int, error) {
	return f.transfer(unix.SYS_PREAD64, buffer, at)
}

func (f *procFile) writeAt(buffer []byte, at int64) (int, error) {
	return f.transfer(unix.SYS_PWRITE64, buffer, at)
}

// transfer does not tell Go's scheduler of the call, since its own thread would wake to watch.
func (f *procFile) transfer(call uintptr, buffer []byte, at int64) (int, error) {
	if f == nil {
		return 0, unix.EBADF
	}
	descriptor := f.descriptor
	if descriptor < 0 {
		var err error
		descriptor, err = unix.Open(f.path, f.flags, 0)
		if err != nil {
			return 0, err
		}
		defer unix.Close(descriptor)
	}
	length, _, errno := unix.RawSyscall6(call, uintptr(descriptor), uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)), uintptr(at), 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(length), nil
}
