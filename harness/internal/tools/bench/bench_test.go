// Each benchmark measures one figure beside its baseline, and reports their ratio. make bench runs each once.
package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/tardy/tardy/harness"
)

const header = "apiVersion: tardy/v1\nkind: Scenario\nname: s\ntimeout: 1h\n"

const command = "../../../../bin/tardy"

const trivial = header + "steps: [{run: [/bin/true]}]\n"

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func median(samples []time.Duration) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds()
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func repeated(times int, work func()) (samples []time.Duration) {
	for range times {
		samples = append(samples, timed(work))
	}
	return samples
}

func write(b *testing.B, name, content string) string {
	path := filepath.Join(b.TempDir(), name)
	check(b, os.WriteFile(path, []byte(content), 0o755))
	return path
}

// tardy returns the command that runs a scenario, which must pass.
func tardy(b *testing.B, scenario string, args ...string) *exec.Cmd {
	return exec.Command(command, append([]string{"run", write(b, "s.yaml", scenario), "--seed", "1", "--out", b.TempDir()}, args...)...)
}

func run(b *testing.B, scenario string, args ...string) time.Duration {
	return timed(func() {
		output, err := tardy(b, scenario, args...).CombinedOutput()
		if err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	})
}

// freshEnvtest returns the median of its start, and of its start and stop, with the same API server and etcd as Tardy's.
func freshEnvtest(b *testing.B) (start, both float64) {
	folder, err := harness.Setup(b.Context(), "", nil)
	check(b, err)
	etcd := filepath.Join(b.TempDir(), "etcd")
	check(b, exec.Command("go", "build", "-o", etcd, "go.etcd.io/etcd/server/v3").Run())
	var starts []time.Duration
	whole := repeated(5, func() {
		environment := &envtest.Environment{BinaryAssetsDirectory: folder}
		environment.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
		starts = append(starts, timed(func() {
			_, err := environment.Start()
			check(b, err)
		}))
		check(b, environment.Stop())
	})
	return median(starts), median(whole)
}

func BenchmarkAgainstEnvtest(b *testing.B) {
	start, baseline := freshEnvtest(b)
	cold := median(repeated(5, func() { run(b, trivial) }))
	const more = 200
	each := (run(b, trivial, "--parallel", "1", "--seeds", fmt.Sprint(more+1)).Seconds() - cold) / more
	alone := (run(b, trivial+"cluster: {controllers: []}", "--parallel", "1", "--seeds", fmt.Sprint(more+1)).Seconds() - cold) / more
	b.ReportMetric(start, "s-envtest-start")
	b.ReportMetric(baseline, "s-envtest")
	b.ReportMetric(cold, "s-cold-run")
	b.ReportMetric(1000*each, "ms-one-more-trial")
	b.ReportMetric(baseline/each, "times-faster")
	b.ReportMetric(1000*alone, "ms-without-controllers")
}

func BenchmarkWaitingCampaign(b *testing.B) {
	const waiting = header + "setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}]\n" +
		"steps: [{run: [kubectl, wait, --for=create, configmap/ca]}]\nfaults: [{late: cm/default/ca, until: {missed: 1, then: 1s..3s}}]"
	serial := run(b, waiting, "--seeds", "60", "--parallel", "1")
	parallel := run(b, waiting, "--seeds", "60")
	b.ReportMetric(serial.Seconds(), "s-serial")
	b.ReportMetric(parallel.Seconds(), "s-default")
	b.ReportMetric(serial.Seconds()/parallel.Seconds(), "times-faster")
}
