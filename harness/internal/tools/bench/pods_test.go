package bench_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/internal/imagetest"
)

// pod's container says when it runs.
const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: app, args: [-c, echo up; exec sleep 999]}]}}"

// traceOf runs a scenario, and returns its trace.
func traceOf(b *testing.B, scenario string) []trace.Event {
	out := b.TempDir()
	run(b, scenario, "--out", out)
	events, err := trace.Read(filepath.Join(out, "s-seed1", trace.FileName))
	check(b, err)
	return events
}

// shellImage returns the archive of an image that has the machine's sh and sleep.
func shellImage(b *testing.B) string {
	entries, err := imagetest.Programs("/bin/sh", "/bin/sleep")
	check(b, err)
	built, err := imagetest.Build(imagev1.Config{Entrypoint: []string{"/bin/sh"}}, entries)
	check(b, err)
	archive := filepath.Join(b.TempDir(), "shell.tar")
	check(b, crane.Save(built, "app", archive))
	return archive
}

// BenchmarkPodStart measures from the change that schedules a pod to the first line that its container prints.
func BenchmarkPodStart(b *testing.B) {
	for name, value := range map[string]string{"local-build": "/bin/sh", "cached-image": shellImage(b)} {
		scenario := header + "images: {app: " + value + "}\nsteps:\n"
		for i := range 21 {
			name := fmt.Sprint("p", i)
			scenario += fmt.Sprintf("  - apply: "+pod+"\n  - wait: {object: pods/default/%[1]s, condition: Ready, then: 200ms}\n", name)
		}
		scheduled := map[string]time.Duration{}
		var samples []time.Duration
		for _, e := range traceOf(b, scenario) {
			if e.Type == trace.Change && e.Verb == "update" && e.Object.Resource == "pods" && scheduled[e.Object.Name] == 0 {
				scheduled[e.Object.Name] = e.At
			}
			if e.Type == trace.Log && e.Message == "up" {
				samples = append(samples, e.At-scheduled[e.Pod])
			}
		}
		b.ReportMetric(1000*median(samples), "ms-"+name)
		b.ReportMetric(1000*slices.Max(samples).Seconds(), "ms-slowest-"+name)
	}
}

// BenchmarkManyPods measures from the end of the setup until all its pods are Ready.
func BenchmarkManyPods(b *testing.B) {
	took := map[int]float64{}
	for _, count := range []int{5, 50} {
		scenario := header + "images: {app: /bin/sh}\nsetup:\n"
		for i := range count {
			scenario += fmt.Sprintf("  - "+pod+"\n", fmt.Sprint("p", i))
		}
		var samples []time.Duration
		for range 5 {
			at := map[trace.Type]time.Duration{}
			for _, e := range traceOf(b, scenario) {
				at[e.Type] = e.At
			}
			samples = append(samples, at[trace.StepsBegin]-at[trace.Ready])
		}
		took[count] = median(samples)
		b.ReportMetric(took[count], fmt.Sprintf("s-%d-pods", count))
	}
	b.ReportMetric(took[50]/took[5], "times-longer")
}
