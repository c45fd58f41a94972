package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/spec"
)

const newest = "1.37"

var _ = Describe("the newest Kubernetes", Label("nightly", "versions"), func() {
	It("gives the incidents their verdicts", func() {
		Expect(run(root, "scenarios/incidents", "--kubernetes", newest).Trials).To(HaveEach(spec.Pass()))
		for _, t := range run(root, "scenarios/incidents", "--kubernetes", newest, "--set", "build=flawed").Trials {
			Expect(judgesOf(t)).To(Equal(caughtBy[t.Scenario]), t.Story())
		}
	})

	It("has a MutatingAdmissionPolicy in force before the first step", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + `setup:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: stamp}
    spec: {policyName: stamp}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: stamp}
    spec:
      reinvocationPolicy: Never
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [first]}]}
      mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/data", value: {"stamped": "yes"}}]'}}]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
expect: [{object: cm/default/first, cel: "self.data.stamped == 'yes'"}]
`})
		Expect(run(dir, "s.yaml", "--kubernetes", newest, "--seeds", "5").Trials).To(HaveEach(spec.Pass()))
	})
})
