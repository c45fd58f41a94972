package program

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// logFile is a program's log, which all its pods share.
type logFile struct {
	name string

	mutex  sync.Mutex
	file   *os.File
	buffer *bufio.Writer
	// pod is the one that wrote the last line.
	pod string
}

func createLog(folder, name string) (*logFile, error) {
	file, err := os.Create(filepath.Join(folder, trace.LogName(name)))
	if err != nil {
		return nil, fmt.Errorf("cannot write the log of %s: %w", name, err)
	}
	return &logFile{name: name, file: file, buffer: bufio.NewWriter(file)}, nil
}

// write leaves it to close to report an error.
func (l *logFile) write(pod, line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if pod != l.pod {
		l.pod = pod
		_, _ = l.buffer.WriteString("[tardy: in the pod " + pod + "]\n")
	}
	_, _ = l.buffer.WriteString(line + "\n")
}

func (l *logFile) close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	flushErr := l.buffer.Flush()
	closeErr := l.file.Close()
	err := errors.Join(flushErr, closeErr)
	if err != nil {
		return fmt.Errorf("cannot write the log of %s: %w", l.name, err)
	}
	return nil
}
