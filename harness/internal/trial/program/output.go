package program

import (
	"sync"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// output takes the lines of a program, or of one pod of it, to the log file, the trace and the triggers.
type output struct {
	registry  *Registry
	name, pod string
	log       *logFile
	// The lines of the cluster's own programs are not judged, and go to the log file alone.
	recorded bool

	mutex sync.Mutex
	flood *flood
	tail  *process.Tail
}

func newOutput(p *Program, pod string) *output {
	o := &output{registry: p.registry, name: p.Name, pod: pod, log: p.log, recorded: p.Role != plan.System, tail: &process.Tail{}}
	o.flood = &flood{write: o.write, onLoss: o.recordLoss, mayExplain: mayExplain(p.world.Plan.Faults), first: &p.firstOutput}
	return o
}

func (o *output) line(line string) {
	isEcho := o.registry.options.IsEcho(line)
	o.mutex.Lock()
	if !isEcho {
		o.tail.Add(line)
	}
	o.flood.take(line)
	o.mutex.Unlock()
	o.registry.options.OnLine(o.name, line)
}

func (o *output) write(line string) {
	recorder := o.registry.world.Trace
	text := recorder.Secrets.Redact(line)
	if o.registry.options.IsEcho(line) {
		text += " [tardy: this connection was Tardy's own look at the certificate]"
	} else if o.recorded {
		recorder.Record(trace.Event{Type: trace.Log, Program: o.name, Pod: o.pod, Message: line})
	}
	o.log.write(o.pod, text)
}

func (o *output) recordLoss() {
	if o.recorded {
		o.registry.world.Record(trace.Event{Type: trace.Dropped, Program: o.name})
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
