package bench_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/host/process"
)

const ledger = "../../../../scenarios/benchmark/ledger.yaml"

// operator is the scenario that BenchmarkCPU and BenchmarkExplore measure. Its last key must be its steps, as a list in block style.
var operator = cmp.Or(os.Getenv("SCENARIO"), ledger)

// cpu holds the seconds that a command and its descendants have used: all of them, and those of Tardy's executable.
type cpu struct{ all, own float64 }

// cpuOf needs Linux's /proc. It misses what a thread does in its last moments.
func cpuOf(b *testing.B, cmd *exec.Cmd) (used cpu) {
	tardy, err := os.Stat(command)
	check(b, err)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	check(b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	ran, isOwn := map[string]time.Duration{}, map[string]bool{}
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatalf("%v: %s", err, output.String())
			}
			for id, spent := range ran {
				used.all += spent.Seconds()
				if isOwn[id] {
					used.own += spent.Seconds()
				}
			}
			return used
		case <-time.After(50 * time.Millisecond):
			for id, times := range process.ThreadsUnder(cmd.Process.Pid) {
				executable, err := os.Stat("/proc/" + id + "/exe")
				if err == nil {
					ran[id], isOwn[id] = times.Ran, os.SameFile(executable, tardy)
				}
			}
		}
	}
}

// beside writes a scenario into the folder of another, so that the same paths hold in it. It is removed in the end.
func beside(b *testing.B, original, content string) string {
	folder, err := filepath.Abs(filepath.Dir(original))
	check(b, err)
	file, err := os.CreateTemp(folder, "bench-*.yaml")
	check(b, err)
	b.Cleanup(func() { check(b, os.Remove(file.Name())) })
	_, err = file.WriteString(content)
	check(b, cmp.Or(err, file.Close()))
	return file.Name()
}

// withStep returns the command that runs a scenario on the skipping clock, with more lines after its steps.
func withStep(b *testing.B, path, step string, trials int) *exec.Cmd {
	content, err := os.ReadFile(path)
	check(b, err)
	longer := beside(b, path, string(content)+step)
	return exec.Command(command, "run", longer, "--clock", "skip", "--parallel", "1", "--seed", "1", "--seeds", fmt.Sprint(trials), "--out", b.TempDir())
}

// BenchmarkCPU gives the cost of one more trial of an operator, and of one more minute in which that is idle.
func BenchmarkCPU(b *testing.B) {
	const trials, minutes = 20, 30
	one := cpuOf(b, withStep(b, operator, "", 1))
	for name, c := range map[string]struct {
		cmd   *exec.Cmd
		count float64
	}{
		"trial":       {withStep(b, operator, "", trials+1), trials},
		"idle-minute": {withStep(b, operator, fmt.Sprintf("  - {run: [sleep, %dm], timeout: 2h}\n", minutes), 1), minutes},
	} {
		more := cpuOf(b, c.cmd)
		b.ReportMetric((more.all-one.all)/c.count, "cpu-s/"+name)
		b.ReportMetric(100*(more.own-one.own)/(more.all-one.all), "%-tardy-of-"+name)
	}
}

// BenchmarkTenTimesTheSamples has the benchmark operator look after ten times the objects, with ten times the writes.
func BenchmarkTenTimesTheSamples(b *testing.B) {
	for _, count := range []int{10, 100} {
		var samples strings.Builder
		for i := range count {
			fmt.Fprintf(&samples, "---\n{apiVersion: fixtures.example.com/v1, kind: Ledger, metadata: {namespace: shop, name: l%d}, spec: {replicas: 1, settings: tuning}}\n", i)
		}
		step := fmt.Sprintf("  - apply: %q\nexpect: [{objects: statefulsets/shop, cel: size(items) > %d}]\nrecoverWithin: 10m\n", write(b, "m.yaml", samples.String()), count)
		var seconds, peak [2]float64
		const more = 5
		for i, trials := range []int{1, 1 + more} {
			seconds[i] = timed(func() { peak[i] = peakOf(b, withStep(b, ledger, step, trials)) }).Seconds()
		}
		b.ReportMetric((seconds[1]-seconds[0])/more, fmt.Sprint("s/trial-with-", count))
		b.ReportMetric(peak[0], fmt.Sprint("MB-after-1-with-", count))
		b.ReportMetric(peak[1], fmt.Sprint("MB-after-6-with-", count))
	}
}
