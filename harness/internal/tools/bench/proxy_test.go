package bench_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// proxied runs measure as a gate, with one client straight to the server and one through the proxy, as the same user.
func proxied(b *testing.B, measure func(direct, through *kubernetes.Clientset)) {
	queue := suite.NewQueue()
	defer func() { check(b, queue.Stop()) }()
	gate := func(_ context.Context, config *rest.Config) error {
		straight := rest.CopyConfig(config)
		straight.Host = queue.Cluster().Client().Config.Host
		straight.DisableCompression = true
		measure(kubernetes.NewForConfigOrDie(straight), kubernetes.NewForConfigOrDie(config))
		return nil
	}
	s, err := load.One(&scenario.Scenario{Name: "s", Timeout: time.Hour, Steps: []scenario.Step{{
		Timeout: time.Hour, Program: scenario.Program{Run: scenario.Command{Func: gate}},
	}}}, load.Options{})
	check(b, err)
	t, err := suite.Settings{Out: b.TempDir()}.Run(b.Context(), queue, s, 1, nil)
	check(b, err)
	if t.Verdict != harness.Pass {
		b.Fatal(t.Story())
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err) // which fails the gate, and so the benchmark
	}
	return value
}

func BenchmarkProxyGet(b *testing.B) {
	proxied(b, func(direct, through *kubernetes.Clientset) {
		samples := map[*kubernetes.Clientset][]time.Duration{}
		for range 20 {
			for _, client := range []*kubernetes.Clientset{direct, through} {
				samples[client] = append(samples[client], repeated(200, func() {
					must(client.CoreV1().ConfigMaps("default").Get(b.Context(), "kube-root-ca.crt", metav1.GetOptions{}))
				})...)
			}
		}
		b.ReportMetric(1e6*median(samples[direct]), "µs-direct")
		b.ReportMetric(1e6*median(samples[through]), "µs-proxied")
		b.ReportMetric(median(samples[through])/median(samples[direct]), "times-as-long")
	})
}

// BenchmarkProxyWatch has a watch begin with many objects, so that the writer is not what limits it.
func BenchmarkProxyWatch(b *testing.B) {
	const objects = 10_000
	proxied(b, func(direct, through *kubernetes.Clientset) {
		for i := range objects {
			made := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", i)}, Data: map[string]string{"a": strings.Repeat("x", 500)}}
			must(direct.CoreV1().ConfigMaps("default").Create(b.Context(), made, metav1.CreateOptions{}))
		}
		samples := map[*kubernetes.Clientset][]time.Duration{}
		for range 15 {
			for _, client := range []*kubernetes.Clientset{direct, through} {
				samples[client] = append(samples[client], timed(func() {
					watch := must(client.CoreV1().ConfigMaps("default").Watch(b.Context(), metav1.ListOptions{ResourceVersion: "0"}))
					defer watch.Stop()
					for range objects {
						_, open := <-watch.ResultChan()
						if !open {
							panic("the watch ended early")
						}
					}
				}))
			}
		}
		b.ReportMetric(objects/median(samples[direct]), "events/s-direct")
		b.ReportMetric(objects/median(samples[through]), "events/s-proxied")
		b.ReportMetric(median(samples[direct])/median(samples[through]), "times-as-many")
	})
}
