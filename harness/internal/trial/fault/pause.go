package fault

import (
	"context"
	"syscall"
)

// pause stops a program, as a frozen node or a long garbage collection would.
type pause struct {
	*fault
	stopped signalled
}

func newPause(f *fault) (effect, error) {
	return &pause{fault: f}, nil
}

func (p *pause) begin(ctx context.Context) (message string, err error) {
	p.stopped, err = p.signal(ctx, syscall.SIGSTOP, p.named+" is paused")
	return "", err
}

func (p *pause) end(context.Context) (string, error) {
	for _, run := range p.stopped.runs {
		run.Signal(syscall.SIGCONT)
	}
	return p.named + " goes on", nil
}
