package fault_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("a stale mount", func() {
	It("keeps its files until the fault ends, while the API and other mounts move on", func() {
		t := trialtest.Start(demo + `  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: other}}
faults: [{stale: {program: reader, mount: cm/demo/ca}, until: END}]
operators:
  - name: reader
    run: echo ${mounts} > where.new && mv where.new where && exec sleep 600
    mounts: [{configMap: demo/ca}, {configMap: demo/other}]
`)
		where := filepath.Join(t.Dir, "where")
		Eventually(where).Should(BeARegularFile())
		mounts, err := os.ReadFile(where)
		Expect(err).NotTo(HaveOccurred())
		for _, name := range []string{"ca", "other"} {
			Expect(t.Typed.CoreV1().ConfigMaps("demo").Patch(ctx, name, types.MergePatchType, []byte(`{"data": {"key": "new"}}`), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
		}
		file := func(name string) string { return filepath.Join(strings.TrimSpace(string(mounts)), name, "key") }
		Eventually(file("other")).Should(BeARegularFile())
		Expect(file("ca")).NotTo(BeAnExistingFile())
		Expect(t.Misses()).To(ConsistOf("its mount of configmaps/demo/ca stays as it was"))
		t.End()
		Expect(os.ReadFile(file("ca"))).To(BeEquivalentTo("new"))
		Expect(t.Events(trace.Mount)).To(HaveExactElements(HaveField("Object.Name", "other"), HaveField("Object.Name", "ca")))
	})
})
