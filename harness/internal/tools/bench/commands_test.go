package bench_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tardy/tardy/harness"
)

// BenchmarkCommands times each command, and the Go API, on a scenario that fails: with 10 objects, and with 3,000.
func BenchmarkCommands(b *testing.B) {
	for _, count := range []int{10, 3000} {
		scenario := write(b, "s.yaml", header+fmt.Sprintf("setup: [%q]\n", write(b, "m.yaml", configMaps(count, "---\n")))+
			"steps: [{run: [kubectl, get, configmap/c0]}]\nfaults: [{late: cm/default/c0, until: {missed: 1, then: 1s}}]")
		out := b.TempDir()
		trial := filepath.Join(out, "s-seed1")
		for _, c := range []struct {
			exit int
			args []string
		}{
			{0, []string{"validate", scenario}},
			{1, []string{"run", scenario, "--seed", "1", "--out", out}},
			{1, []string{"replay", trial, "--out", b.TempDir()}},
			{1, []string{"shrink", trial, "--out", b.TempDir()}},
			{1, []string{"report", out, "--rejudge", "--out", b.TempDir()}},
		} {
			cmd := exec.Command(command, c.args...)
			b.ReportMetric(timed(func() {
				output, _ := cmd.CombinedOutput() // its exit status is checked next
				if cmd.ProcessState.ExitCode() != c.exit {
					b.Fatalf("%v: %v: %s", c.args, cmd.ProcessState, output)
				}
			}).Seconds(), fmt.Sprint("s-", c.args[0], "-", count))
		}
		b.ReportMetric(timed(func() { onClock(b, harness.Options{Paths: []string{scenario}}, harness.Fail) }).Seconds(), fmt.Sprint("s-go-run-", count))
	}
}
