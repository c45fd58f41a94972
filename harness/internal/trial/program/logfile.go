package program

import (
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// logFile is a program's log, which all its pods share.
type logFile struct {
	name string

	mutex sync.Mutex
	file  *trace.LiveFile
	// pod is the one that wrote the last line.
	pod string
}

func createLog(recorder *trace.Recorder, folder, name string) (*logFile, error) {
	file, err := recorder.CreateLog(filepath.Join(folder, trace.LogName(name)))
	if err != nil {
		return nil, fmt.Errorf("cannot write the log of %s: %w", name, err)
	}
	return &logFile{name: name, file: file}, nil
}

// write leaves it to close to report an error.
func (l *logFile) write(pod, line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if pod != l.pod {
		l.pod = pod
		_, _ = io.WriteString(l.file, "[tardy: in the pod "+pod+"]\n")
	}
	_, _ = io.WriteString(l.file, line+"\n")
}

func (l *logFile) close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.file.Close()
	if err != nil {
		return fmt.Errorf("cannot write the log of %s: %w", l.name, err)
	}
	return nil
}
