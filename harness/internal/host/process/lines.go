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

// ReadLines passes each line to onLine until the output ends. A very long line comes in pieces.
func ReadLines(output io.Reader, onLine func(string)) {
	reader := bufio.NewReaderSize(output, maxLineLength)
	for {
		raw, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		onLine(strings.ToValidUTF8(string(raw), "\uFFFD"))
	}
}

// Tail keeps the last few lines that are not blank.
type Tail struct {
	mutex sync.Mutex
	lines []string
}

// Add takes the next line.
func (t *Tail) Add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], line)
}

// Lines returns those that are kept.
func (t *Tail) Lines() []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.lines)
}
