package bench_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness"
)

// onClock returns the one trial of a run, whatever its verdict.
func onClock(b *testing.B, options harness.Options, want harness.Verdict) harness.Trial {
	options.Out = b.TempDir()
	options.Seed = 1
	result, err := harness.Run(b.Context(), options)
	check(b, err)
	t := result.Trials[0]
	if t.Verdict != want || len(t.Restarts) > 0 {
		b.Fatalf("%s: %s\n%s", t.Title(), t.Verdict, t.Story())
	}
	return t
}

func BenchmarkLongTimers(b *testing.B) {
	for _, name := range []string{"3-true-seconds", "expiring-certificate"} {
		for build, want := range map[string]harness.Verdict{"flawed": harness.Fail, "fixed": harness.Pass} {
			t := onClock(b, harness.Options{Paths: []string{"../../../../scenarios/clock/" + name + ".yaml"}, Set: map[string]string{"build": build}}, want)
			b.ReportMetric(float64(t.DurationMs)/1000, "s-"+name+"-"+build)
		}
	}
	eager := harness.Options{Paths: []string{"../../../../scenarios/clock/3-true-seconds.yaml"}, Set: map[string]string{"build": "flawed", "poll": "100ms"}}
	b.ReportMetric(float64(onClock(b, eager, harness.Fail).DurationMs)/1000, "s-3-true-seconds-eager-gate")
}

func BenchmarkSkippedWaits(b *testing.B) {
	root, err := filepath.Abs("../../../..")
	check(b, err)
	gate := func(command string) string { return fmt.Sprintf("steps: [{timeout: 2h, run: %q}]\n", command) }
	for name, scenario := range map[string]string{
		"leader": gate("sleep 3600") + fmt.Sprintf("setup: [%q]\noperators: [{name: syncer, run: [%q, --namespace=default]}]",
			root+"/scenarios/incidents/manifests/operands.yaml", root+"/bin/syncer"),
		"shell":   gate("for i in $(seq 360); do sleep 5; done"),
		"python":  gate("python3 -c 'import asyncio, threading, time; time.sleep(600); threading.Event().wait(600); asyncio.run(asyncio.sleep(600))'"),
		"node":    gate("node -e 'setTimeout(() => {}, 1800e3)'"),
		"timeout": gate("timeout 1800 sleep 9999; test $? = 124"),
	} {
		path := write(b, "s.yaml", strings.Replace(header, "timeout: 1h", "clock: skip", 1)+scenario)
		t := onClock(b, harness.Options{Paths: []string{path}}, harness.Pass)
		b.ReportMetric(float64(t.ClockMs)/float64(t.DurationMs), "times-faster-"+name)
	}
}

func BenchmarkNeverSleeping(b *testing.B) {
	path := write(b, "s.yaml", header+`steps: [{timeout: 9m, run: [python3, -c, "import time\nfor _ in range(20_000_000): time.monotonic()"]}]`)
	took := map[string][]time.Duration{}
	for range 3 {
		for _, clock := range []string{"real", "skip"} {
			t := onClock(b, harness.Options{Paths: []string{path}, Clock: clock}, harness.Pass)
			took[clock] = append(took[clock], time.Duration(t.DurationMs)*time.Millisecond)
		}
	}
	b.ReportMetric(median(took["real"]), "s-real")
	b.ReportMetric(median(took["skip"])/median(took["real"]), "times-slower")
}
