package process

import (
	"bufio"
	"bytes"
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
	scanner := bufio.NewScanner(output)
	scanner.Buffer(make([]byte, maxLineLength), maxLineLength)
	scanner.Split(scanPieces)
	for scanner.Scan() {
		onLine(strings.ToValidUTF8(scanner.Text(), "\uFFFD"))
	}
}

// scanPieces cuts a very long line between two words where it can, since half of a password would not be known for one.
func scanPieces(data []byte, atEOF bool) (advance int, piece []byte, err error) {
	advance, piece, err = bufio.ScanLines(data, atEOF)
	if advance > 0 || len(data) < maxLineLength {
		return advance, piece, err
	}
	end := bytes.LastIndexAny(data, " \t\",") + 1
	if end < maxLineLength/2 {
		end = len(data)
	}
	return end, data[:end], nil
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
