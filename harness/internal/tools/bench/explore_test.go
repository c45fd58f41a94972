package bench_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/fixtures/ledger/race"
	"github.com/tardy/tardy/harness"
)

// BenchmarkExplore measures how long it takes to cover an operator's plans with one fault: those of its install, and those of all its lives.
func BenchmarkExplore(b *testing.B) {
	for name, flags := range map[string][]string{"install": {"--lives", "install"}, "all-lives": nil} {
		b.Run(name, func(b *testing.B) {
			cmd := exec.Command(command, append([]string{"explore", operator, "--quick", "--seed", "1", "--budget", "1h", "--json", "--out", b.TempDir()}, flags...)...)
			output, err := cmd.Output()
			var result harness.Result
			if json.Unmarshal(output, &result) != nil || result.Exploration == nil {
				b.Fatalf("%v: %s", err, output)
			}
			b.ReportMetric(float64(result.Exploration.CoveredMs)/1000, "s-to-cover")
			b.ReportMetric(float64(len(result.Exploration.Plans)), "plans")
			b.ReportMetric(float64(len(result.Trials)+result.Exploration.Pools), "trials")
		})
	}
}

// BenchmarkFindings measures, for each race of the benchmark operator, how soon explore has confirmed it and written its scenario.
func BenchmarkFindings(b *testing.B) {
	var times []time.Duration
	for _, r := range race.All {
		b.Run(r.Name, func(b *testing.B) {
			failed, confirmed := firstFinding(b, exec.Command(command, "explore", ledger, "--set", "race="+r.Name, "--set", "sample="+r.Sample, "--quick", "--seed", "1", "--budget", "9m", "--out", b.TempDir()))
			b.ReportMetric(confirmed.Seconds(), "s-to-scenario")
			b.ReportMetric((confirmed - failed).Seconds(), "s-after-failure")
			times = append(times, confirmed)
		})
	}
	if len(times) > 0 {
		b.Logf("the median of %d is %.0f s", len(times), median(times))
	}
}

// firstFinding returns when an exploration first announced a failure, and when it first confirmed one, at which it is interrupted.
func firstFinding(b *testing.B, cmd *exec.Cmd) (failed, confirmed time.Duration) {
	output, err := cmd.StdoutPipe()
	check(b, err)
	cmd.Stderr = cmd.Stdout
	began := time.Now()
	check(b, cmd.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		switch {
		case failed == 0 && strings.HasPrefix(lines.Text(), "unconfirmed: "):
			failed = time.Since(began)
		case confirmed == 0 && strings.HasPrefix(lines.Text(), "confirmed: "):
			confirmed = time.Since(began)
			check(b, cmd.Process.Signal(os.Interrupt))
		}
	}
	err = cmd.Wait()
	if confirmed == 0 {
		b.Fatalf("nothing was confirmed: %v", err)
	}
	return failed, confirmed
}
