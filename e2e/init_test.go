package e2e_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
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
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving}, spec: {secretName: webhook-cert, dnsNames: [shop-webhook.shop.svc]}}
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
		files["bin/manager"] = `#!/bin/sh
echo "in $WHERE as $(kubectl auth whoami --output 'jsonpath={.status.userInfo.username}') with $*"
test -n "$KUBERNETES_SERVICE_HOST" && echo "its namespace is $(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace)"
echo Starting workers
exec bin/tlsserver "--certs=${1#*=}" "--port=${2#*=}"
`
		files["bin/tlsserver"] = read(filepath.Join(root, "bin", "tlsserver"))
		return folder(files)
	}
	logOf := func(dir string) string {
		o := run(dir, "tardy.yaml")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Trials[0].Notes).To(ConsistOf(HaveSuffix("it skips cert-manager's Certificate shop-serving")))
		Expect(o.file(o.Trials[0].Scenario, "trace.jsonl")).NotTo(ContainSubstring(`"deployments.apps","namespace":"shop"`))
		return o.file(o.Trials[0].Scenario, "manager.log")
	}

	It("runs a kubebuilder project from config/default, with one mapping", func() {
		needsContainers()
		dir := managed()
		Expect(tardy(dir, "init")).To(gexec.Exit(0))
		written := read(filepath.Join(dir, "tardy.yaml"))
		Expect(written).To(And(ContainSubstring("images:\n  \"manager\": ./bin/manager\n\n"), ContainSubstring("\nsteps:\n")))
		// The pod is Ready at once, so the trial could end before the manager has said anything.
		written = strings.Replace(written, "\nsteps:\n", "\nsteps:\n  - wait: {log: Starting workers}\n", 1)
		Expect(os.WriteFile(filepath.Join(dir, "tardy.yaml"), []byte(written), 0o644)).To(Succeed())
		o := run(dir, "tardy.yaml")
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.file(o.Trials[0].Scenario, "shop-manager.log")).To(ContainSubstring("in shop as system:serviceaccount:shop:shop-manager with " +
			"--webhook-cert-path=/tmp/certs of mine --webhook-port=9443 --leader-elect --metrics-bind-address=:8443\nits namespace is shop"))
		Expect("/tmp/certs of mine").NotTo(BeAnExistingFile())
	})

	// limited runs init where no namespace of the kind can be made.
	limited := func(dir, kind string) *gexec.Session {
		needsNamespaces()
		cmd := exec.Command("unshare", "--user", "--map-root-user", "sh", "-c", `echo 0 > "/proc/sys/user/max_$1_namespaces" && exec "$2" init`,
			"sh", kind, filepath.Join(root, "bin", "tardy"))
		cmd.Dir = dir
		session := start(cmd)
		Eventually(session).Should(gexec.Exit(0))
		return session
	}

	It("runs the manager in place of its Deployment where pods cannot run, with its files where a pod has them", func() {
		dir := managed()
		limited(dir, "net")
		Expect(logOf(dir)).To(MatchRegexp(`in shop as system:serviceaccount:shop:shop-manager with --webhook-cert-path=/tmp/certs of mine ` +
			`--webhook-port=\d{5} --leader-elect --metrics-bind-address=127.0.0.1:\d{5}\nits namespace is shop`))
		Expect("/tmp/certs of mine").NotTo(BeAnExistingFile())
	})

	It("passes flags instead where mount namespaces are not allowed, and says which", func() {
		dir := managed()
		Expect(limited(dir, "mnt").Out).To(gbytes.Say(`(?s)--leader-elect=false.*LeaderElectionNamespace to "shop".*--webhook-cert-path`))
		Expect(logOf(dir)).To(MatchRegexp(`--webhook-cert-path=/.*/mounts/tmp/certs of mine .* --leader-elect=false`))
	})

	It("finds a chart, lists its images, and proposes the Go command that matches", func() {
		dir := folder(map[string]string{"cmd/greeter/main.go": "package main", "cmd/other/main.go": "package main"})
		Expect(os.CopyFS(filepath.Join(dir, "deploy", "chart"), os.DirFS(filepath.Join(root, "scenarios", "pods", "chart")))).To(Succeed())
		Expect(tardy(dir, "init")).To(gexec.Exit(0))
		Expect(read(filepath.Join(dir, "tardy.yaml"))).To(And(
			ContainSubstring("- chart: deploy/chart"), ContainSubstring(`"busybox": "host"`), ContainSubstring(`example.com/greeter: "go:./cmd/greeter"`)))
	})

	It("proposes the folder of the commands that share an image, and each container runs its own", func() {
		needsContainers()
		files := map[string]string{"go.mod": "module example.com/shop"}
		for name, command := range map[string]string{"front": "front", "back": "/usr/bin/back", "tool": `sh, -c, "echo this is tool; sleep 600"`} {
			files["manifests/"+name+".yaml"] = "{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: {containers: [{name: c, image: shop, command: [" + command + "]}]}}"
		}
		for _, name := range []string{"front", "back"} {
			files["cmd/"+name+"/main.go"] = "package main\nimport \"time\"\nfunc main() { println(`this is " + name + "`); time.Sleep(time.Hour) }"
		}
		dir := folder(files)
		GinkgoT().Setenv("TARDY_ASSETS", assets)
		GinkgoT().Setenv("TARDY_CACHE", GinkgoT().TempDir())
		Expect(tardy(dir, "init")).To(gexec.Exit(0))
		o := run(dir, "tardy.yaml")
		for _, name := range []string{"front", "back", "tool"} {
			Expect(o.file(o.Trials[0].Scenario, name+".log")).To(ContainSubstring("this is " + name))
		}
		Expect(os.RemoveAll(filepath.Join(dir, "cmd", "back"))).To(Succeed())
		refused := tardy(dir, "validate", "tardy.yaml")
		Expect(refused).To(gexec.Exit(2))
		Expect(refused.Err).To(gbytes.Say(`tardy.yaml:\d+: .*the container c of pods/default/back has none of front as its command`))
	})

	It("runs a build with the files of its image, of which a volume hides those at its place", func() {
		needsContainers()
		dir := folder(map[string]string{
			"go.mod": "module example.com/shop", "cmd/shop/kodata/a": "from ko", "templates/b": "from files", "defaults": "hidden",
			"cmd/shop/main.go": `package main
import ("os"; "time")
func main() {
	for _, path := range []string{os.Getenv("KO_DATA_PATH") + "/a", "/opt/templates/b", "/etc/shop/c"} {
		content, _ := os.ReadFile(path)
		print(string(content), "; ")
	}
	println()
	time.Sleep(time.Hour)
}`,
			"s.yaml": header("s") + `images: {shop: {go: ./cmd/shop, files: {/opt/templates: templates, /etc/shop/c: defaults}}}
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: own}, data: {c: from a volume}}
  - {apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {volumes: [{name: v, configMap: {name: own}}],
     containers: [{name: c, image: shop, volumeMounts: [{name: v, mountPath: /etc/shop}]}]}}`,
		})
		GinkgoT().Setenv("TARDY_ASSETS", assets)
		GinkgoT().Setenv("TARDY_CACHE", GinkgoT().TempDir())
		Expect(run(dir, "s.yaml").file("s", "shop.log")).To(ContainSubstring("from ko; from files; from a volume;"))
		Expect(os.Remove(filepath.Join(dir, "defaults"))).To(Succeed())
		refused := tardy(dir, "validate", "s.yaml")
		Expect(refused).To(gexec.Exit(2))
		Expect(refused.Err).To(gbytes.Say(`s.yaml:\d+: images.shop: cannot read defaults`))
	})

	It("proposes to build a kubebuilder project's manager, which a saved plan then builds again", func() {
		needsContainers()
		manager := func(word string) []byte {
			return []byte("package main\nimport \"time\"\nfunc main() { println(`" + word + "`); time.Sleep(time.Hour) }")
		}
		files := maps.Clone(kubebuilder)
		files["go.mod"] = "module example.com/shop"
		files["cmd/main.go"] = string(manager("the first build"))
		dir := folder(files)
		GinkgoT().Setenv("TARDY_ASSETS", assets)
		GinkgoT().Setenv("TARDY_CACHE", GinkgoT().TempDir())
		Expect(tardy(dir, "init").Out).NotTo(gbytes.Say("make build"))
		Expect(read(filepath.Join(dir, "tardy.yaml"))).To(ContainSubstring(`"manager": "go:./cmd"`))
		o := run(filepath.Join(dir, "config"), "../tardy.yaml", "--image", "manager=go:../cmd")
		name := o.Trials[0].Scenario
		Expect(o.file(name, "shop-manager.log")).To(ContainSubstring("the first build"))
		Expect(o.file(name, "plan.yaml")).To(ContainSubstring("manager: go:./cmd\n"))
		Expect(os.WriteFile(filepath.Join(dir, "cmd", "main.go"), manager("the second build"), 0o644)).To(Succeed())
		Expect(do(dir, "replay", filepath.Join(o.out, o.Trials[0].Dir)).file(name, "shop-manager.log")).To(ContainSubstring("the second build"))
	})
})
