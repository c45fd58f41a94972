package program

import (
	"slices"
	"syscall"
	"time"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// sent is a signal that a fault has sent.
type sent struct {
	signal syscall.Signal
	fault  int
	at     time.Duration
}

// A program that is asked to stop has the kubelet's grace period to do so. SIGHUP asks for no such thing, so only an
// exit that follows it at once is put down to it.
const (
	stopGrace   = 30 * time.Second
	hangUpGrace = time.Second
)

// killer returns the number of the fault whose signal ended a run, or 0 if the run survived them all.
func killer(signals []sent, exit process.Exit, now time.Duration, losses trace.Losses) int {
	for _, s := range slices.Backward(signals) {
		grace := stopGrace
		if s.signal == syscall.SIGHUP {
			grace = hangUpGrace
		}
		if exit.Code == 128+int(s.signal) || losses.Left(grace, s.at, now) > 0 {
			return s.fault
		}
	}
	return 0
}

// Signal sends a fault's signal to each run of the program, or only to that in a pod, and calls onSent before any exit can be recorded.
// It returns those that got it. If there are any, then after any signal but SIGSTOP the program stays down until LetRestart.
func (p *Program) Signal(signal syscall.Signal, fault int, pod string, onSent func()) []Running {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var reached []Running
	for _, instance := range p.running {
		if pod != "" && instance.output.pod != pod || !instance.Signal(signal) {
			continue
		}
		reached = append(reached, instance.Running)
		if signal != syscall.SIGSTOP {
			instance.signalled = append(instance.signalled, sent{signal: signal, fault: fault, at: p.world.Clock.Now()})
		}
	}
	if len(reached) == 0 {
		return nil
	}
	if signal == syscall.SIGKILL {
		p.kills.Add(1)
	}
	onSent()
	if signal != syscall.SIGSTOP {
		p.down[pod]++
	}
	return reached
}

// LetRestart follows each Signal that keeps the program down.
func (p *Program) LetRestart(pod string) { p.update(func() { p.down[pod]-- }) }
