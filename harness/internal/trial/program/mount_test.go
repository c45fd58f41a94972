package program_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("a mount", func() {
	It("is laid out and replaced as the kubelet does it", func() {
		t := trialtest.Start(`
operators:
  - name: reader
    run: ln -s "${mounts}/settings" volume && exec sleep 600
    mounts: [{configMap: default/settings, optional: true}]`)
		volume := filepath.Join(t.Dir, "volume")
		names := func() (names []string, err error) {
			entries, err := os.ReadDir(volume)
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
			return names, err
		}
		generation := MatchRegexp(`^\.\.\d{4}(_\d\d){5}\.\d+$`)
		Eventually(names).Should(ConsistOf("..data", generation))

		Expect(t.Kubectl("create", "cm", "settings", "--from-literal=a=1", "--from-literal=b=1")).Error().To(Succeed())
		Eventually(names).Should(ConsistOf("..data", generation, "a", "b"))
		Expect(os.Readlink(filepath.Join(volume, "a"))).To(Equal("..data/a"))
		first, err := os.Readlink(filepath.Join(volume, "..data"))
		Expect(err).NotTo(HaveOccurred())

		Expect(t.Kubectl("patch", "cm", "settings", "--type=merge", `--patch={"data": {"a": "2", "b": null}}`)).Error().To(Succeed())
		Eventually(names).Should(ConsistOf("..data", And(generation, Not(Equal(first))), "a"))
		Expect(os.ReadFile(filepath.Join(volume, "a"))).To(BeEquivalentTo("2"))
	})

	It("keeps its files when a required source is deleted, and loses them when an optional one is", func() {
		t := trialtest.Start(`setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: "1"}}]
operators:
  - name: reader
    run: ln -s "${mounts}" mounts && exec sleep 600
    mounts: [{configMap: default/settings, at: required}, {configMap: default/settings, at: optional, optional: true}]`)
		Eventually(filepath.Join(t.Dir, "mounts", "optional", "a")).Should(BeAnExistingFile())
		Expect(t.Kubectl("delete", "cm", "settings")).Error().To(Succeed())
		Eventually(filepath.Join(t.Dir, "mounts", "optional", "a")).ShouldNot(BeAnExistingFile())
		Expect(t.Events(trace.Mount)).To(ConsistOf(And(HaveField("Program", "reader"), HaveField("Message", "files disappeared"))))
		Expect(filepath.Join(t.Dir, "mounts", "required", "a")).To(BeAnExistingFile())
	})

	It("keeps its program from starting while a required source is missing", func() {
		t := trialtest.Start(`
operators:
  - name: reader
    run: cat "${mounts}/key/value" && echo && exec sleep 600
    mounts: [{secret: default/needed, at: key}]`)
		Eventually(func() []trace.Event { return t.Events(trace.Blocked) }).Should(ConsistOf(HaveField("Message", "cannot start without secrets/default/needed")))
		Expect(t.Events(trace.Start)).NotTo(ContainElement(HaveField("Program", "reader")))
		Expect(t.Kubectl("create", "secret", "generic", "needed", "--from-literal=value=here")).Error().To(Succeed())
		Eventually(func() []trace.Event { return t.Events(trace.Log) }).Should(ConsistOf(HaveField("Message", "here")))
	})
})
