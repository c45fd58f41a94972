package cli

import (
	"bufio"
	"context"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// inspection holds the flags by which a person looks into the trials of run and replay.
type inspection struct{ verbose, pause bool }

func inspectionFlags(command *cobra.Command, options *harness.Options) *inspection {
	var i inspection
	flags := command.Flags()
	flags.BoolVarP(&i.verbose, "verbose", "v", false, "print the programs' output as it comes, and the timelines of passing trials too")
	flags.BoolVar(&i.pause, "pause-on-failure", false, "stop at the first trial that fails, and keep its cluster and programs until Enter")
	flags.StringVar(&options.Debug, "debug", "", "keep a `PROGRAM` from starting until a debugger has attached, and lift the limits")
	return &i
}

func (s *session) inspect(ctx context.Context, i *inspection, options *harness.Options, display *screen.Screen) {
	options.OnDebug = display.AwaitsDebugger
	if i.verbose {
		options.OnOutput = display.Output
	}
	if i.pause {
		options.OnPause = func(scene harness.Scene) {
			display.Paused(scene)
			s.awaitEnter(ctx)
		}
	}
}

// awaitEnter waits for a line of input or an interrupt. If the input has ended, only an interrupt ends the wait.
func (s *session) awaitEnter(ctx context.Context) {
	entered := make(chan struct{})
	go func() {
		_, err := bufio.NewReader(s.stdin).ReadString('\n')
		if err == nil {
			close(entered)
		}
	}()
	select {
	case <-entered:
	case <-ctx.Done():
	}
}
