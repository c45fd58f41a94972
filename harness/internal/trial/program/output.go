package program

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// output takes a program's lines to its log file, the trace and the triggers.
type output struct {
	registry *Registry
	name     string
	// The lines of the cluster's own programs are not judged, and go to the log file alone.
	recorded bool

	mutex  sync.Mutex
	file   *os.File
	buffer *bufio.Writer
	flood  *flood
	tail   *process.Tail
}

func newOutput(r *Registry, name string, role plan.Role) (*output, error) {
	file, err := os.Create(filepath.Join(r.LogDir, name+".log"))
	if err != nil {
		return nil, fmt.Errorf("cannot write the log of %s: %w", name, err)
	}
	o := &output{registry: r, name: name, recorded: role != plan.System, file: file, buffer: bufio.NewWriter(file), tail: &process.Tail{}}
	o.flood = &flood{write: o.write, onLoss: o.recordLoss}
	for _, fault := range r.World.Plan.Faults {
		if fault.Mentions != "" {
			o.flood.mentions = append(o.flood.mentions, regexp.MustCompile(fault.Mentions)) // it has been validated
		}
	}
	return o, nil
}

func (o *output) line(line string) {
	isEcho := o.registry.IsEcho(line)
	o.mutex.Lock()
	if !isEcho {
		o.tail.Add(line)
	}
	o.flood.take(line)
	o.mutex.Unlock()
	o.registry.OnLine(o.name, line)
}

func (o *output) write(line string) {
	recorder := o.registry.World.Trace
	text := recorder.Secrets.Redact(line)
	if o.registry.IsEcho(line) {
		text += " [tardy: this connection was Tardy's own look at the certificate]"
	} else if o.recorded {
		recorder.Record(trace.Event{Type: trace.Log, Program: o.name, Message: line})
	}
	_, _ = o.buffer.WriteString(text + "\n") // close reports the error
}

func (o *output) recordLoss() {
	if o.recorded {
		o.registry.World.Record(trace.Event{Type: trace.Dropped, Program: o.name})
	}
}

func (o *output) flush() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.flood.flush(keptLast)
}

// endRun returns the last lines of the run that has ended.
func (o *output) endRun() []string {
	o.flush()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	last := o.tail.Lines()
	o.tail = &process.Tail{}
	return last
}

func (o *output) close() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	flushErr := o.buffer.Flush()
	closeErr := o.file.Close()
	err := errors.Join(flushErr, closeErr)
	if err != nil {
		return fmt.Errorf("cannot write the log of %s: %w", o.name, err)
	}
	return nil
}
