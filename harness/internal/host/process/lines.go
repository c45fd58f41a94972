package process

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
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

// Output is a pipe whose lines are being read.
type Output struct {
	pipe *os.File
	// Drained is closed once all that could write to it have closed it, and the last line has been passed on.
	Drained chan struct{}
}

// Follow passes each line in the pipe to onLine, and then closes it. The copies get its bytes as they come.
func Follow(pipe *os.File, onLine func(string), copies ...io.Writer) Output {
	o := Output{pipe: pipe, Drained: make(chan struct{})}
	go func() {
		defer close(o.Drained)
		defer pipe.Close()
		ReadLines(io.TeeReader(pipe, io.MultiWriter(copies...)), onLine)
	}()
	return o
}

// Drain waits for the rest after the writer's end, but not for ever: a descendant that could not be ended may hold the pipe open.
func (o Output) Drain() {
	giveUp := time.AfterFunc(2*time.Second, func() { _ = o.pipe.SetReadDeadline(time.Now()) })
	defer giveUp.Stop()
	<-o.Drained
}

// scanPieces cuts a very long line between two words where it can, since a secret that is cut in two would escape redaction.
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
