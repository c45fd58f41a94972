package program

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// A program that floods its output keeps its first bytes, and of each run after that the last lines.
const (
	maxOutput     = 8 << 20
	lineOverhead  = 100 // what a line costs in the trace, beyond its text
	keptOnceFlood = 200
)

// output takes a program's lines to its log file, the trace and the triggers.
type output struct {
	world  *world.World
	name   string
	onLine func(program, line string)
	// unrecorded output goes to the log file alone.
	unrecorded bool

	mutex   sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	written int
	dropped int
	last    []string
}

func newOutput(w *world.World, name string, options Options) (*output, error) {
	file, err := os.Create(filepath.Join(options.LogDir, name+".log"))
	return &output{world: w, name: name, onLine: options.OnLine, file: file, buffer: bufio.NewWriter(file)}, err
}

func (o *output) line(line string) {
	o.mutex.Lock()
	if o.written < maxOutput {
		o.written += len(line) + lineOverhead
		o.write(line)
	} else if o.last = append(o.last, line); len(o.last) > keptOnceFlood {
		o.last, o.dropped = o.last[1:], o.dropped+1
	}
	o.mutex.Unlock()
	o.onLine(o.name, line)
}

func (o *output) write(line string) {
	_, _ = o.buffer.WriteString(o.world.Trace.Secrets.Redact(line) + "\n") // close reports the error
	if !o.unrecorded {
		o.world.Trace.Record(trace.Event{Type: trace.Log, Program: o.name, Message: line})
	}
}

// flush ends a run's output.
func (o *output) flush() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.dropped > 0 {
		o.write(fmt.Sprintf("[tardy: %d lines left out]", o.dropped))
	}
	for _, line := range o.last {
		o.write(line)
	}
	o.last, o.dropped = nil, 0
}

func (o *output) close() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if err := errors.Join(o.buffer.Flush(), o.file.Close()); err != nil {
		return fmt.Errorf("cannot write the log of %s: %w", o.name, err)
	}
	return nil
}
