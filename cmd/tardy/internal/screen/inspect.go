package screen

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness"
)

// Output prints a program's line.
func (s *Screen) Output(output harness.Output) {
	who := strings.TrimPrefix(output.Trial+": ", ": ") + output.Program
	s.print(func() { fmt.Fprintln(s.status, Text(who+" | "+output.Line)) })
}

// Paused says how to get into a trial that is being kept. The live line rests meanwhile.
func (s *Screen) Paused(scene harness.Scene) {
	var text strings.Builder
	fmt.Fprintf(&text, "\nThe trial is paused, with its faults as they are and its programs running.\n  export KUBECONFIG=%s\n", shellescape.Quote(scene.Kubeconfig))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, p := range scene.Processes {
		state := "not running"
		attach := ""
		if p.PID != 0 {
			state = fmt.Sprint("pid ", p.PID)
		}
		if p.PID != 0 && !scene.Skipping {
			attach = fmt.Sprint("\tdlv attach ", p.PID)
		}
		if p.Hung {
			state += ", past its timeout"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s%s\n", describe(p), state, p.Log, attach)
	}
	_ = table.Flush() // into memory
	if scene.Skipping {
		text.WriteString("No debugger can attach on the skipping clock. For that, run it with --clock real.\n")
	} else {
		text.WriteString(attachingAdvice())
	}
	text.WriteString("Press Enter or Ctrl-C to end it and clean up.\n")
	s.print(func() {
		s.progress = harness.Progress{}
		fmt.Fprint(s.status, Text(text.String()))
	})
}

// AwaitsDebugger says how to attach to a program that is waiting for that.
func (s *Screen) AwaitsDebugger(p harness.Process) {
	text := fmt.Sprintf("%s is waiting for a debugger, and the trial has no limits. Its output goes to %s.\n  dlv attach %d\n%s", describe(p), p.Log, p.PID, attachingAdvice())
	s.print(func() { fmt.Fprint(s.status, Text(text)) })
}

func describe(p harness.Process) string { return strings.TrimSuffix(p.Program+" in "+p.Pod, " in ") }

func attachingAdvice() string {
	if harness.AttachingNeeds() == "" {
		return ""
	}
	return "This machine lets a debugger attach only after: " + harness.AttachingNeeds() + "\n"
}
