package fault

import (
	"context"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/trial/program"
)

// kill signals a program, and keeps it from being started again until the fault ends.
type kill struct{ *fault }

func newKill(f *fault) (effect, error) {
	return &kill{fault: f}, nil
}

func (k *kill) begin(ctx context.Context) (string, error) {
	name := "SIG" + strings.TrimPrefix(k.spec.Signal, "SIG")
	signalled, err := k.signal(ctx, unix.SignalNum(name), k.named+" is sent "+name)
	// Any other signal may be handled, for which the program may need the very request that is held.
	if err == nil && name == "SIGKILL" {
		signalled.Wait()
	}
	return "", err
}

func (k *kill) end(context.Context) (string, error) {
	k.Programs.Get(k.named).LetRestart()
	return "", nil
}

// signal sends the signal to the named program as soon as it runs.
func (f *fault) signal(ctx context.Context, signal syscall.Signal, message string) (program.Running, error) {
	target := f.Programs.Get(f.named)
	for {
		err := f.await(ctx, target.AwaitRunning)
		if err != nil {
			return nil, err
		}
		signalled := target.Signal(signal, f.number, func() {
			f.announce(message)
			f.fired(f.named)
		})
		if signalled != nil {
			return signalled, nil
		}
		err = f.World.Sleep(ctx, time.Millisecond)
		if err != nil { // it has just exited, which is not recorded yet
			return nil, err
		}
	}
}
