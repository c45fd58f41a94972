package process

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"sync"
)

const (
	tailLines     = 20
	maxLineLength = 16 << 10
)

// Lines splits output into lines, and keeps the last few.
type Lines struct {
	mutex sync.Mutex
	tail  []string
}

// Read passes each line to onLine, if that is set, until the output ends.
func (l *Lines) Read(output io.Reader, onLine func(string)) {
	reader := bufio.NewReaderSize(output, maxLineLength)
	for {
		raw, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		line := strings.ToValidUTF8(string(raw), "\uFFFD")
		if strings.TrimSpace(line) != "" {
			l.mutex.Lock()
			l.tail = append(l.tail[max(0, len(l.tail)-tailLines+1):], line)
			l.mutex.Unlock()
		}
		if onLine != nil {
			onLine(line)
		}
	}
}

// Tail returns the last lines that are not blank.
func (l *Lines) Tail() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.tail)
}
