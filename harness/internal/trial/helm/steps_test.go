package helm_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("a release in the steps", func() {
	DescribeTable("is upgraded with its hooks and its CRD, and keeps what it looks up", func(helm int) {
		password := configMap("password", "", `text: "{{ dig "data" "text" (print "of-" .Release.Revision) (lookup "v1" "ConfigMap" "default" "password") }}"`)
		old := chartOf(trialtest.WidgetCRD, password, configMap("dropped", "", ""))
		next := chartOf(strings.Replace(trialtest.WidgetCRD, "[wd]", "[wdg]", 1), password, configMap("added", "", ""),
			configMap("before", "helm.sh/hook: pre-upgrade", ""), configMap("never", "helm.sh/hook: pre-install", ""))
		all := pass(`setup: [{chart: %s, helm: %d}]
steps: [{chart: %[1]s, helm: %[2]d}, {chart: %s, helm: %[2]d}]
expect:
  - {object: configmaps/default/password, cel: "self.data.text == 'of-1'"}
  - {object: crds/widgets.example.com, cel: "self.spec.names.shortNames == ['wdg']"}
  - {object: secrets/default/sh.helm.release.v1.demo.v3, cel: "self.metadata.labels.status == 'deployed'"}`, old, helm, next)
		Expect(all.story("dropped", "added", "before", "never")).To(Equal([]string{"create dropped", "create before", "create added", "delete dropped"}))
	}, Entry("under Helm 3", 3), Entry("under Helm 4", 4))

	It("is uninstalled with its hooks and its CRD, and installed again", func() {
		folder := chartOf(trialtest.WidgetCRD, configMap("app", "", ""), configMap("kept", "helm.sh/resource-policy: keep", ""), configMap("farewell", "helm.sh/hook: pre-delete", ""))
		all := pass("setup: [{chart: %s}]\nsteps: [{uninstall: demo, wait: true}, {chart: %[1]s}, {apply: %s}]\nexpect: ["+installed+"]", folder, fmt.Sprintf(widget, ""), "default")
		Expect(all.story("app", "farewell")).To(Equal([]string{"create app", "create farewell", "delete app", "create app"}))
		Expect(all.story("kept", "widgets.example.com")).To(Equal([]string{"create kept", "delete widgets.example.com", "create widgets.example.com"}))
	})

	It("is installed with its namespace and its crds/", func() {
		pass("steps: [{chart: %s, namespace: shop}]\nexpect: [{object: widgets/shop/w}, "+installed+"]", withCRD(chartOf(fmt.Sprintf(widget, ""))), "shop")
	})

	It("is upgraded only once a fault has let it be installed", func() {
		pass(`setup: [{chart: %s, namespace: shop}]
steps: [{chart: %[1]s, namespace: shop}]
faults: [{late: namespaces/shop, until: {after: 300ms}}]
expect: [{object: configmaps/shop/app, cel: "self.data.revision == '2'"}]`, chartOf(configMap("app", "", `revision: "{{ .Release.Revision }}"`)))
	})

	It("fails its step with Helm's words, or with what Helm still waits for", func() {
		all, err := run("steps: [{chart: %s}]", withCRD(chartOf(fmt.Sprintf(widget, ""), webhook)))
		Expect(err).NotTo(HaveOccurred())
		Expect(all.failures()).To(ConsistOf(MatchRegexp(`^step-1 failed: server-side apply failed .*failed calling webhook`)))
		all, err = run("setup: [{chart: %s}]\nsteps: [{uninstall: demo, wait: true, timeout: 2s}]", chartOf("{apiVersion: v1, kind: ConfigMap, metadata: {name: app, finalizers: [example.com/keep]}}"))
		Expect(err).NotTo(HaveOccurred())
		Expect(all.failures()).To(ConsistOf(MatchRegexp(`^step-1 gave up after 2s: .*Helm waits for configmaps/default/app to be deleted`)))
	})

	It("runs the new image's build in the new pods", func() {
		needsPods()
		folder := chartOf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}},
  spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: "app:{{ .Values.tag }}"}]}}}}`)
		all := pass(`setup: [{chart: %s, set: {tag: 1}}]
images: {"app:1": [sh, -c, "echo old; exec sleep 600"], "app:2": [sh, -c, "echo new; exec sleep 600"]}
steps: [{wait: {log: old}}, {chart: %[1]s, set: {tag: 2}, wait: true}, {wait: {log: new}}, {uninstall: demo, wait: true}]`, folder)
		Expect(all.messages(func(e trace.Event) bool { return e.Type == trace.Log && e.Program == "app" })).To(Equal([]string{"old", "new"}))
	})
})

var _ = It("records that a Ready pod's webhook refuses an object, but not one that a fault has taken down", func() {
	needsPods()
	folder := withCRD(chartOf(webhook, "{apiVersion: v1, kind: Service, metadata: {name: guard}, spec: {selector: {app: guard}, ports: [{port: 443}]}}",
		`{apiVersion: v1, kind: Pod, metadata: {name: guard, labels: {app: guard}}, spec: {containers: [{name: guard, image: busybox, command: [sleep, "600"]}]}}`))
	for faults, isRecorded := range map[string]bool{"": true, "{webhookDown: guard, until: never}": false} {
		all, err := run("setup: [{chart: %s}]\nimages: {busybox: host}\nsteps: [{apply: %s, timeout: 1s}]\nfaults: [%s]\nrecoverWithin: 100ms", folder, fmt.Sprintf(widget, ""), faults)
		Expect(err).NotTo(HaveOccurred())
		Expect(all.failures()).To(ConsistOf(ContainSubstring("failed calling webhook")))
		Expect(all.messages(func(e trace.Event) bool { return e.Type == trace.WebhookRefused && e.Program == "guard" }) != nil).To(Equal(isRecorded))
	}
})
