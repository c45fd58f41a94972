package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/redact"
)

const (
	bufferSize = 64 << 10
	flushAfter = 100 * time.Millisecond
)

// LiveFile is a buffered file that is never far behind, so that it can be followed, and outlasts SIGKILL.
type LiveFile struct {
	mutex  sync.Mutex
	path   string
	file   *os.File
	closed bool
	buffer *bufio.Writer
	// flusher is nil while nothing waits in the buffer.
	flusher *time.Timer
}

func createLive(path string) (*LiveFile, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &LiveFile{path: path, file: file, buffer: bufio.NewWriterSize(file, bufferSize)}, nil
}

func (f *LiveFile) Write(data []byte) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.flusher == nil {
		f.flusher = time.AfterFunc(flushAfter, func() { _ = f.Flush() }) // the buffer keeps an error for Close
	}
	return f.buffer.Write(data)
}

// Flush returns the first error of any write.
func (f *LiveFile) Flush() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.flusher != nil {
		f.flusher.Stop()
		f.flusher = nil
	}
	return f.buffer.Flush()
}

// Close returns the first error of any write.
func (f *LiveFile) Close() error {
	flushErr := f.Flush()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.closed = true
	return errors.Join(flushErr, f.file.Close())
}

// rewrite passes each line through change. It replaces the file in one step, and leaves it as it was if nothing
// changes or anything fails. Writers wait only if there is something to change.
func (f *LiveFile) rewrite(change func(line []byte) ([]byte, error)) error {
	size, err := f.size()
	if err == nil {
		err = f.eachLine(size, func(line []byte) error {
			changed, err := change(line)
			if err == nil && !bytes.Equal(changed, line) {
				return errChanges
			}
			return err
		})
	}
	if errors.Is(err, errChanges) {
		err = f.replace(change)
	}
	if err != nil {
		return fmt.Errorf("hiding secrets in %s: %w", f.path, err)
	}
	return nil
}

var errChanges = errors.New("a line changes")

// size returns how much has been written. That ends with a whole line, as each write does.
func (f *LiveFile) size() (int64, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	_ = f.buffer.Flush() // the buffer keeps an error for Close
	info, err := os.Stat(f.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f *LiveFile) eachLine(size int64, visit func(line []byte) error) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return redact.EachLine(io.LimitReader(file, size), visit)
}

func (f *LiveFile) replace(change func(line []byte) ([]byte, error)) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	flushErr := f.buffer.Flush()
	fresh, err := os.Create(f.path + ".new")
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(fresh, bufferSize)
	err = f.eachLine(math.MaxInt64, func(line []byte) error {
		changed, err := change(line)
		_, _ = buffer.Write(changed) // Flush returns the error
		return err
	})
	err = errors.Join(err, buffer.Flush())
	if err == nil {
		err = os.Rename(fresh.Name(), f.path)
	}
	if err != nil {
		return errors.Join(err, fresh.Close(), os.Remove(fresh.Name()))
	}
	// After a failed write the old buffer stays, so that Close still reports it.
	if f.closed || flushErr != nil {
		return fresh.Close()
	}
	old := f.file
	f.file = fresh
	f.buffer = buffer
	return old.Close()
}
