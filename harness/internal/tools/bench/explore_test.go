package bench_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/tardy/tardy/harness"
)

// BenchmarkExplore counts the plans a minute for the example chart, over its install: as explore runs by default, with one worker,
// and with one on the real clock.
func BenchmarkExplore(b *testing.B) {
	const budget = time.Minute
	for name, flags := range map[string][]string{"default": nil, "alone": {"--parallel", "1"}, "real-clock-alone": {"--clock", "real", "--parallel", "1"}} {
		cmd := exec.Command(command, append([]string{
			"explore", "--chart", "../../../../scenarios/pods/chart", "--image", "example.com/greeter=../../../../bin/greeter", "--image", "busybox=host",
			"--apply", "../../../../scenarios/pods/manifests/guest.yaml", "--set", "build=fixed",
			"--lives", "install", "--seed", "1", "--budget", budget.String(), "--json", "--out", b.TempDir(),
		}, flags...)...)
		output, err := cmd.Output()
		if err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		var result harness.Result
		check(b, json.Unmarshal(output, &result))
		first := slices.MinFunc(result.Trials, func(x, y harness.Trial) int { return x.Started.Compare(y.Started) }).Started
		last := result.Trials[len(result.Trials)-1]
		took := last.Started.Sub(first) + time.Duration(last.DurationMs)*time.Millisecond
		b.ReportMetric(float64(len(result.Trials))/took.Minutes(), "plans/min-"+name)
	}
}
