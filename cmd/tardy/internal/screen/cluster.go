package screen

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness"
)

// Moment prints a line of a timeline that is still going on.
func (s *Screen) Moment(moment harness.Moment) {
	s.print(func() { fmt.Fprintln(s.status, Text("  "+moment.When()+"  "+moment.Text)) })
}

// Up says that a cluster can be used, and ends the live line.
func (s *Screen) Up(folder string) {
	s.print(func() {
		s.progress = harness.Progress{}
		fmt.Fprintln(s.status, Text("The cluster is up. The programs' logs and the trace are in "+folder+"."))
	})
}

// Kubeconfig says how to reach a cluster. Only the line for the shell goes to the results, so that a script can read it.
func (s *Screen) Kubeconfig(path string) {
	s.print(func() {
		fmt.Fprintln(s.status, "Run this in another shell. Ctrl-C here stops the cluster and cleans up.")
		fmt.Fprintln(s.results, Text("export KUBECONFIG="+shellescape.Quote(path)))
	})
}
