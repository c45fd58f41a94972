package helm_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

const (
	widget  = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, annotations: {%s}}}"
	webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: guard}, webhooks: [{
  name: guard.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: guard}},
  rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}]}]}`
	strayField = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, enabled: true}"
	installed  = `{object: secrets/%s/sh.helm.release.v1.demo.v1, cel: "self.metadata.labels.status == 'deployed'"}`
)

func configMap(name, annotations, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {%s}}, data: {%s}}", name, annotations, data)
}

func job(name, annotations, script string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {%s}}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: busybox, command: [sh, -c, %q]}]}}}}`, name, annotations, script)
}

func withCRD(folder string) string {
	write(folder, "crds/widgets.yaml", trialtest.WidgetCRD)
	return folder
}

var _ = Describe("a chart in the setup", func() {
	DescribeTable("fails where its own webhook is not up for its object", func(annotations, words string) {
		all, err := run("setup: [{chart: %s}]", withCRD(chartOf(fmt.Sprintf(widget, annotations), webhook)))
		Expect(err).NotTo(HaveOccurred())
		Expect(all.failures()).To(ConsistOf(MatchRegexp(`^Helm gives up on the chart .*%s.*failed calling webhook "guard.example.com"`, words)))
	},
		Entry("which comes after the webhook", "", "server-side apply failed for object default/w"),
		Entry("which is a hook, and is tried once", "helm.sh/hook: post-install", "Hook post-install demo/templates/all.yaml failed"))

	It("lets in a hook that comes before its webhook, and an object of the setup", func() {
		pass(`setup: [{chart: %s}, {apiVersion: example.com/v1, kind: Widget, metadata: {name: sample}}]
expect: [{object: widgets/default/w}, {object: widgets/default/sample}]`, withCRD(chartOf(fmt.Sprintf(widget, "helm.sh/hook: pre-install"), webhook)))
	})

	It("is refused with a CRD and its object in templates/, but not if the object is a later hook", func() {
		_, err := run("setup: [{chart: %s}]", chartOf(trialtest.WidgetCRD, fmt.Sprintf(widget, "")))
		Expect(err).To(And(Satisfy(input.IsError), MatchError(MatchRegexp(`(?s)s.yaml:5: setup\[0\]: Helm gives up .*no matches for kind "Widget".*ensure CRDs are installed first`))))
		pass("setup: [{chart: %s}]\nexpect: [{object: widgets/default/w}]", chartOf(trialtest.WidgetCRD, fmt.Sprintf(widget, "helm.sh/hook: post-install")))
	})

	It("sees the cluster as Helm would, and leaves a release", func() {
		folder := chartOf(trialtest.WidgetCRD, configMap("app", "", `
  made: "{{ (lookup "v1" "Namespace" "" "kube-system").status.phase }}", scale: "{{ .Capabilities.APIVersions.Has "autoscaling/v1" }}",
  own: "{{ .Capabilities.APIVersions.Has "example.com/v1" }} {{ len (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "widgets.example.com") }}"`))
		pass(`setup: [{chart: %s}]
expect:
  - {object: configmaps/default/app, cel: "self.data == {'made': 'Active', 'scale': 'true', 'own': 'false 0'} && self.metadata.managedFields[0].manager == 'helm'"}
  - `+installed, folder, "default")
	})

	It("gets the CRD that is rendered for the cluster, where the forecast had another", func() {
		crd := `{{ $crd := fromYaml %q }}{{ $_ := set $crd.spec.names "shortNames" (list (empty (lookup "v1" "Namespace" "" "default") | ternary "guess" "real")) }}{{ toYaml $crd }}`
		pass(`setup: [{chart: %s}]
expect: [{object: crds/widgets.example.com, cel: "self.spec.names.shortNames == ['real']"}]`, chartOf(fmt.Sprintf(crd, trialtest.WidgetCRD)))
	})

	It("is applied as the Helm of its choice would", func() {
		const scenario = "setup: [{chart: %s, helm: %d}]\nexpect: [{object: configmaps/default/app}]"
		folder := chartOf(strayField)
		Expect(pass(scenario, folder, 3).notes()).To(BeEmpty())
		Expect(pass(scenario, folder, 0).notes()).To(ConsistOf(HavePrefix("Helm 4 refuses configmaps/default/app")))
		_, err := run(scenario, folder, 4)
		Expect(err).To(And(Satisfy(input.IsError), MatchError(ContainSubstring(".enabled: field not declared in schema"))))
	})

	It("does not take over an object that is there, and gives way to a later one", func() {
		folder, mine := chartOf(configMap("app", "", "by: chart")), configMap("app", "", "by: me")
		_, err := run("setup: [%s, {chart: %s}]", mine, folder)
		Expect(err).To(MatchError(ContainSubstring("exists and cannot be imported into the current release")))
		pass(`setup: [{chart: %s}, %s]
expect: [{object: configmaps/default/app, cel: "self.data.by == 'me'"}]`, folder, mine)
	})

	DescribeTable("goes on while a fault keeps its object back", func(helm int) {
		folder := chartOf(configMap("first", "", ""), configMap("partial", "", "a: b, key: value"), "{apiVersion: v1, kind: Service, metadata: {name: last}, spec: {clusterIP: None}}")
		all := pass(`setup: [{chart: %s, helm: %d}]
faults:
  - {late: configmaps/default/first, until: {object: services/default/last}}
  - {incomplete: configmaps/default/partial, fields: [/data/key], until: {object: configmaps/default/first}}
expect: [{object: configmaps/default/partial, cel: "self.data == {'a': 'b', 'key': 'value'}"}]`, folder, helm)
		Expect(all.story("first", "partial", "last")).To(Equal([]string{"create partial", "create last", "fault ends", "create first", "fault ends"}))
	}, Entry("under Helm 3", 3), Entry("under Helm 4", 4))

	It("arrives whole after a late namespace, a late CRD and a late object that it looks up", func() {
		folder := withCRD(chartOf("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", fmt.Sprintf(widget, ""),
			configMap("app", "", `plan: {{ (required "no licence" (lookup "v1" "ConfigMap" "default" "licence").data).plan }}`)))
		pass(`setup: [%s, {chart: %s, namespace: shop}]
faults: [{late: namespaces/shop, until: {after: 1ms}}, {late: crds/widgets.example.com, until: {after: 1ms}}, {late: configmaps/default/licence, until: {after: 1ms}}]
expect: [{object: widgets/shop/w}, {object: configmaps/shop/app, cel: "self.data.plan == 'gold'"}, `+installed+"]", configMap("licence", "", "plan: gold"), folder, "shop")
	})

	It("has its hooks waited for in their order, and deleted as they ask", func() {
		needsPods()
		folder := chartOf(configMap("plain", "", ""), configMap("after", "helm.sh/hook: post-install", ""),
			configMap("early", `helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"`, ""),
			job("before", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded", "true"))
		all := pass("setup: [{chart: %s}]\nimages: {busybox: host}", folder)
		Expect(all.story("plain", "after", "early", "before")).To(Equal([]string{"create early", "create before", "exit before", "delete before", "create plain", "create after"}))
	})

	It("ends at a hook that fails, which stays for the judges", func() {
		needsPods()
		folder := chartOf(configMap("plain", "", ""), job("before", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-failed", "false"))
		all, err := run("setup: [{chart: %s}]\nimages: {busybox: host}\nsteps: [{apply: %s}]", folder, configMap("step", "", ""))
		Expect(err).NotTo(HaveOccurred())
		Expect(all.story("plain", "before", "step")).To(Equal([]string{"create before", "exit before"}))
	})

	It("keeps trying a hook that a fault has made the server refuse", func() {
		needsPods()
		folder := withCRD(chartOf(job("check", "helm.sh/hook: post-install", "true"), fmt.Sprintf(widget, `helm.sh/hook: post-install, helm.sh/hook-weight: "1"`), webhook))
		all := pass(`setup: [{chart: %s}]
images: {busybox: host}
faults: [{late: configmaps/default/none, until: {after: 1ms}}, {do: [{delete: validatingwebhookconfigurations/guard}], from: {object: jobs/default/check, cel: "has(self.status.completionTime)", then: 300ms}}]
expect: [{object: widgets/default/w}]`, folder)
		Expect(all.story("guard", "w")).To(ContainElements("delete guard", "create w"))
	})

	It("waits for a custom resource as Helm 4 does", func() {
		needsPods()
		folder := withCRD(chartOf(job("idle", "", "true"), configMap("after", "helm.sh/hook: post-install", ""),
			`{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, status: {conditions: [{type: Ready, status: "False", message: no gears}]}}`))
		all, err := run("setup: [{chart: %s, wait: true}]\nimages: {busybox: host}\nreadyWithin: 100ms", folder)
		Expect(err).NotTo(HaveOccurred())
		Expect(all.failures()).To(ConsistOf(HaveSuffix("Helm waits for widgets/default/w: no gears")))
		Expect(all.story("after")).To(BeEmpty())
	})
})
