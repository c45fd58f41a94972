package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// peakOf runs the command, and returns the sum of the most memory that it and each of its workers had, in MB. It needs Linux's /proc.
func peakOf(b *testing.B, cmd *exec.Cmd) float64 {
	peaks := map[string]float64{}
	check(b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	own := strconv.Itoa(cmd.Process.Pid)
	for {
		select {
		case err := <-done:
			check(b, err)
			sum := 0.0
			for _, peak := range peaks {
				sum += peak
			}
			return sum / 1024
		case <-time.After(50 * time.Millisecond):
			workers, _ := exec.Command("pgrep", "-P", own, "-xf", "tardy-worker").Output() // there are none at first
			for _, pid := range append(strings.Fields(string(workers)), own) {
				status, _ := os.ReadFile("/proc/" + pid + "/status")
				_, after, _ := strings.Cut(string(status), "VmHWM:")
				peak := peaks[pid]
				_, _ = fmt.Sscan(after, &peak)
				peaks[pid] = peak
			}
		}
	}
}

// configMaps returns that many, each on a line of its own after the prefix.
func configMaps(count int, prefix string) string {
	var manifests strings.Builder
	for i := range count {
		fmt.Fprintf(&manifests, "%s{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, labels: {many: 'yes'}}, data: {text: %s}}\n", prefix, i, strings.Repeat("x", 200))
	}
	return manifests.String()
}

// withEvents returns a scenario with that many. A program's output is recorded up to a limit, so there is one for each 50,000 lines.
func withEvents(count int) string {
	return header + "steps:\n" + strings.Repeat("  - run: [seq, '50000']\n", count/50_000)
}

func BenchmarkMemoryOfTrials(b *testing.B) {
	for _, trials := range []string{"200", "2000"} {
		b.ReportMetric(peakOf(b, tardy(b, trivial, "--seeds", trials)), "MB-after-"+trials)
	}
}

func BenchmarkMemoryOfEvents(b *testing.B) {
	for _, events := range []int{100_000, 1_000_000} {
		b.ReportMetric(peakOf(b, tardy(b, withEvents(events))), fmt.Sprint("MB-with-", events))
	}
}

// BenchmarkMemoryOfAList reads 30 MB of objects.
func BenchmarkMemoryOfAList(b *testing.B) {
	const count = 100_000
	for name, content := range map[string]string{"list": "apiVersion: v1\nkind: List\nitems:\n" + configMaps(count, "- "), "documents": configMaps(count, "---\n")} {
		scenario := write(b, "s.yaml", trivial+fmt.Sprintf("setup: [%q]", write(b, "m.yaml", content)))
		b.ReportMetric(peakOf(b, exec.Command(command, "validate", scenario)), "MB-"+name)
	}
}

func BenchmarkTenTimes(b *testing.B) {
	withSetup := func(count int) string {
		return header + fmt.Sprintf("setup: [%q]\n", write(b, "m.yaml", configMaps(count, "---\n")))
	}
	objects := func(count int) string {
		return withSetup(count) + fmt.Sprintf("steps: [{run: [kubectl, get, configmaps]}]\nalways: [{objects: cm/default, cel: size(items) > %d}]", count)
	}
	late := func(count int) string {
		return withSetup(count) + "steps: [{run: [kubectl, get, configmaps], timeout: 10m}]\nfaults: [{late: {objects: cm/default, selector: many}, until: {missed: 1}}]\n" +
			fmt.Sprintf("expect: [{object: cm/default/c%d}]", count-1)
	}
	for name, sizes := range map[string][2]string{
		"objects": {objects(1000), objects(10_000)}, "late": {late(200), late(2000)}, "events": {withEvents(100_000), withEvents(1_000_000)},
	} {
		// Two seeds include a restore, and the start of the control plane is taken off.
		cold := run(b, trivial).Seconds()
		small := run(b, sizes[0], "--seeds", "2").Seconds() - cold
		large := run(b, sizes[1], "--seeds", "2").Seconds() - cold
		b.ReportMetric(small, "s-"+name)
		b.ReportMetric(large, "s-10x-"+name)
	}
}
