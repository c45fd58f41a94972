package fault

import (
	"context"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// kill signals a program, and keeps it from being started again until the fault ends.
type kill struct {
	*fault
	signalled signalled
}

func newKill(f *fault) (effect, error) {
	if f.named == faultkind.APIServer && len(f.Programs.Named(f.named)) == 0 && f.World.Access.Server != nil {
		return newKillServer(f), nil
	}
	return &kill{fault: f}, nil
}

func (k *kill) begin(ctx context.Context) (message string, err error) {
	name := k.signalName()
	k.signalled, err = k.signal(ctx, unix.SignalNum(name), k.named+" is sent "+name)
	// Any other signal may be handled, for which the program may need the very request that is held.
	if name == "SIGKILL" {
		for _, run := range k.signalled.runs {
			run.Wait()
		}
	}
	return "", err
}

func (k *kill) end(context.Context) (string, error) {
	for _, p := range k.signalled.programs {
		p.LetRestart(k.pod)
	}
	return "", nil
}

// signalled is what a signal has reached: one process, or the containers of a workload in all its pods.
type signalled struct {
	programs []*program.Program
	runs     []program.Running
}

// signal sends the signal to the named program as soon as it runs.
func (f *fault) signal(ctx context.Context, signal syscall.Signal, message string) (signalled, error) {
	var reached signalled
	for {
		err := f.await(ctx, func(ctx context.Context) error { return f.Programs.AwaitRunning(ctx, f.named) })
		if err != nil {
			return reached, err
		}
		for _, target := range f.Programs.Named(f.named) {
			runs := target.Signal(signal, f.number, f.pod, func() {
				f.announce(message)
				f.fired(target.Name)
			})
			if len(runs) > 0 {
				reached.programs = append(reached.programs, target)
				reached.runs = append(reached.runs, runs...)
			}
		}
		if len(reached.runs) > 0 {
			return reached, nil
		}
		err = f.World.Sleep(ctx, time.Millisecond)
		if err != nil { // it has just exited, which is not recorded yet
			return reached, err
		}
	}
}

func (f *fault) signalName() string { return "SIG" + strings.TrimPrefix(f.spec.Signal, "SIG") }
