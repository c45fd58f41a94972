package e2e_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

// kubebuilder has the parts of a kubebuilder project that init reads, and a manager that checks where its files are.
var kubebuilder = map[string]string{
	"PROJECT":                           "version: '3'",
	"config/default/kustomization.yaml": "{namespace: shop, namePrefix: shop-, resources: [all.yaml]}",
	"config/samples/sample.yaml":        settings,
	"config/default/all.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: system}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}}
---
{apiVersion: v1, kind: Service, metadata: {name: webhook, namespace: system}, spec: {selector: {app: manager}, ports: [{port: 443, targetPort: 9443}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hooks}, webhooks: [
  {name: hook.example.com, clientConfig: {service: {name: webhook, namespace: system}}, sideEffects: None, admissionReviewVersions: [v1]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  selector: {matchLabels: {app: manager}}
  template:
    metadata: {labels: {app: manager}}
    spec:
      serviceAccountName: manager
      volumes: [{name: certs, secret: {secretName: webhook-cert}}]
      containers:
        - name: manager
          image: manager
          command: [/manager]
          args: [--webhook-cert-path=/tmp/certs of mine, --webhook-port=9443, --leader-elect, "--metrics-bind-address=:8443"]
          env: [{name: WHERE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
          volumeMounts: [{name: certs, mountPath: /tmp/certs of mine}]
`,
}

var _ = Describe("tardy init", func() {
	It("writes a scenario that runs for a folder of manifests and a script, and overwrites nothing", func() {
		dir := folder(map[string]string{"manifests/settings.yaml": settings, "values.yaml": "replicas: 1", "hack/bootstrap it.sh": careful})
		Expect(tardy(dir, "init")).To(gexec.Exit(0))
		Expect(run(dir, "tardy.yaml").file(strings.ToLower(filepath.Base(dir)), "bootstrap.log")).To(ContainSubstring("painted created"))
		Expect(tardy(dir, "init").Err).To(gbytes.Say("tardy.yaml: it exists already"))
	})

	managed := func() string {
		files := maps.Clone(kubebuilder)
		files["bin/manager"] = fmt.Sprintf(`#!/bin/sh
echo "in $WHERE as $(kubectl auth whoami --output 'jsonpath={.status.userInfo.username}') with $*"
test -n "$KUBERNETES_SERVICE_HOST" && echo "its namespace is $(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace)"
echo Starting workers
exec %q "--certs=${1#*=}" "--port=${2#*=}"
`, filepath.Join(root, "bin", "tlsserver"))
		return folder(files)
	}
	logOf := func(dir string) string {
		o := run(dir, "tardy.yaml")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Trials[0].Notes).To(BeEmpty())
		Expect(o.file(o.Trials[0].Scenario, "trace.jsonl")).NotTo(ContainSubstring(`"deployments.apps","namespace":"shop"`))
		return o.file(o.Trials[0].Scenario, "manager.log")
	}

	It("runs a kubebuilder project's manager in place of its Deployment, with its files where a pod has them", func(ctx SpecContext) {
		diagnoses, err := harness.Doctor(ctx, "")
		Expect(err).NotTo(HaveOccurred())
		last := diagnoses[len(diagnoses)-1]
		if last.Detail != "available" {
			skipLoudly("inCluster", last.Detail)
		}
		dir := managed()
		Expect(tardy(dir, "init")).To(gexec.Exit(0))
		Expect(logOf(dir)).To(MatchRegexp(`in shop as system:serviceaccount:shop:shop-manager with --webhook-cert-path=/tmp/certs of mine ` +
			`--webhook-port=\d{5} --leader-elect --metrics-bind-address=127.0.0.1:\d{5}\nits namespace is shop`))
		Expect("/tmp/certs of mine").NotTo(BeAnExistingFile())
	})

	It("passes flags instead where mount namespaces are not allowed, and says which", func() {
		dir := managed()
		cmd := command(dir, "init")
		cmd.Env = append(cmd.Env, "PATH="+folder(map[string]string{"mount": "#!/bin/sh\necho 'mount: permission denied'; exit 1"}))
		session := start(cmd)
		Eventually(session).Should(gexec.Exit(0))
		Expect(session.Out).To(gbytes.Say(`(?s)--leader-elect=false.*LeaderElectionNamespace to "shop".*--webhook-cert-path`))
		Expect(logOf(dir)).To(MatchRegexp(`--webhook-cert-path=/.*/mounts/tmp/certs of mine .* --leader-elect=false`))
	})
})
