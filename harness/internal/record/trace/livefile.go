package trace

import (
	"bufio"
	"errors"
	"os"
	"sync"
	"time"
)

const (
	bufferSize = 64 << 10
	flushAfter = 100 * time.Millisecond
)

// LiveFile is a buffered file that is never far behind, so that it can be followed, and outlasts SIGKILL.
type LiveFile struct {
	mutex  sync.Mutex
	file   *os.File
	buffer *bufio.Writer
	// flusher is nil while nothing waits in the buffer.
	flusher *time.Timer
}

// CreateLive makes an empty one.
func CreateLive(path string) (*LiveFile, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &LiveFile{file: file, buffer: bufio.NewWriterSize(file, bufferSize)}, nil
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
	closeErr := f.file.Close()
	return errors.Join(flushErr, closeErr)
}
