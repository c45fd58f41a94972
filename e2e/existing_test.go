package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/provider"
	"github.com/tardy/tardy/harness/scenario"
)

var _ = Describe("--cluster existing", Ordered, func() {
	var theirs *kubernetes.Clientset
	var kubeconfig string

	BeforeAll(func(ctx SpecContext) {
		GinkgoT().Setenv("TARDY_OUT", GinkgoT().TempDir())
		host := provider.New(scenario.Scenario{Setup: []scenario.Manifest{{Path: folder(map[string]string{"theirs.yaml": `
{apiVersion: v1, kind: Namespace, metadata: {name: theirs}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: precious}, data: {owner: someone}}`})}}})
		var err error
		kubeconfig, err = host.Create(ctx)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(host.Destroy)
		// The provider's own namespace would be taken for another run's, so the test needs an identity elsewhere.
		admin := kubernetes.NewForConfigOrDie(host.KubernetesRestConfig())
		binding := &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "owner"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "theirs", Name: "default"}},
		}
		Expect(admin.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{})).NotTo(BeNil())
		token, err := admin.CoreV1().ServiceAccounts("theirs").CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		config := rest.CopyConfig(host.KubernetesRestConfig())
		Expect(os.WriteFile(kubeconfig, []byte(strings.Replace(read(kubeconfig), config.BearerToken, token.Status.Token, 1)), 0o600)).To(Succeed())
		config.BearerToken = token.Status.Token
		theirs = kubernetes.NewForConfigOrDie(config)
		Eventually(theirs.RbacV1().ClusterRoleBindings().Delete).WithArguments(ctx, "tardy-system", metav1.DeleteOptions{}).Should(Succeed())
		Expect(theirs.CoreV1().Namespaces().Delete(ctx, "tardy-system", metav1.DeleteOptions{})).To(Succeed())
		Eventually(func() error {
			_, err := theirs.CoreV1().Namespaces().Get(ctx, "tardy-system", metav1.GetOptions{})
			return err
		}).WithPolling(200 * time.Millisecond).Should(MatchError(ContainSubstring("not found")))
	})
	BeforeEach(func() { GinkgoT().Setenv("KUBECONFIG", kubeconfig) })

	contents := func() string {
		output, err := exec.Command(filepath.Join(assets, "kubectl"), "get", "--all-namespaces", "--cache-dir", GinkgoT().TempDir(),
			"namespaces,configmaps,secrets,crds,clusterroles,clusterrolebindings,validatingwebhookconfigurations",
			"--output=custom-columns=A:.metadata.namespace,B:.metadata.name,C:.metadata.resourceVersion").CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		return string(output)
	}

	It("never takes the current context", func() {
		session := tardy(folder(map[string]string{"s.yaml": header("s") + gate("true")}), "run", ".", "--cluster", "existing")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("needs --context NAME"))
	})

	It("gives the incidents' verdicts, and leaves the cluster as it found it", func() {
		before := contents()
		mess := folder(map[string]string{"mess.yaml": header("mess") + gate(`kubectl auth can-i get pods && kubectl create secret generic mine --namespace theirs &&
			kubectl patch secret mine --namespace theirs --patch '{"metadata": {"finalizers": ["example.com/never"]}}'`)})
		o := run(root, "scenarios/incidents/4-late-member.yaml", "scenarios/examples/late-root-ca.yaml", mess,
			"--set", "build=flawed", "--cluster", "existing", "--context", "tardy")
		Expect(judgesOf(o.trial("late-member"))).To(Equal(caughtBy["late-member"]))
		Expect(judgesOf(o.trial("late-root-ca"))).To(Equal([]string{"converges"}))
		Expect(o.trial("mess").Verdict).To(Equal(harness.Pass))
		Expect(contents()).To(Equal(before))
	})

	It("refuses to overwrite or delete someone else's object, before it writes any", func() {
		before := contents()
		dir := folder(map[string]string{"s.yaml": header("s") + `setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: new}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: precious}}
steps: [{delete: namespaces/theirs}]`})
		session := tardy(dir, "run", ".", "--cluster", "existing", "--context", "tardy")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("s.yaml:6: configmaps/default/precious is in the cluster already.*\ns.yaml:7: namespaces/theirs"))
		Expect(contents()).To(Equal(before))
	})

	It("leaves someone else's object that a gate has deleted and made again, and removes the gate's own", func(ctx SpecContext) {
		dir := folder(map[string]string{"s.yaml": header("s") + gate(`kubectl delete --raw '/api/v1/namespaces/default/configmaps?fieldSelector=metadata.name=precious' &&
			kubectl create configmap precious && kubectl create configmap mine --output yaml | kubectl replace --force --filename -`)})
		Expect(run(dir, ".", "--cluster", "existing", "--context", "tardy").Trials[0].Verdict).To(Equal(harness.Pass))
		Expect(theirs.CoreV1().ConfigMaps("default").Get(ctx, "precious", metav1.GetOptions{})).NotTo(BeNil())
		Expect(contents()).NotTo(ContainSubstring("mine"))
	})
})

var _ = DescribeTable("a cluster refuses what it cannot carry out, before it starts", func(cluster, body, message string) {
	session := tardy(folder(map[string]string{"s.yaml": header("s") + body}), "validate", ".", "--cluster", cluster)
	Expect(session).To(gexec.Exit(2))
	Expect(string(session.Err.Contents())).To(ContainSubstring(message))
},
	Entry(nil, "kind", "faults: [{unready: {objects: pods}}]\n"+gate("true"), "s.yaml:4: faults[0].unready: the kind cluster cannot do this"),
	Entry(nil, "kind", "faults: [{kill: controller-manager}]\n"+gate("true"), "its controller manager is not behind the proxy"),
	Entry(nil, "kind", "faults: [{hold: {program: controller-manager}}]\n"+gate("true"), "its controller manager is not behind the proxy"),
	Entry(nil, "kind", "faults: [{late: configmaps/default/ca}]\nexpect: [{object: configmaps/default/ca}]", "could not tell whether the fault fired; add a gate or an operator"),
	Entry(nil, "kind", "cluster: {controllers: []}\n"+gate("true"), "it runs all of its controllers"),
	Entry(nil, "kind", "cluster: {config: s.yaml}\n"+gate("true"), "this is not a kind config"),
	Entry(nil, "kind", "operators: [{name: o, workload: deploy/a/b}]", "the setup does not have deployments.apps/a/b"),
	Entry(nil, "embedded", "operators: [{name: o, workload: deploy/a/b}]", "only kind runs operators as pods"),
	Entry(nil, "existing", "faults: [{unserved: metrics.k8s.io/v1beta1}]\n"+gate("true"), "cannot reach this machine"),
	Entry(nil, "existing", "faults: [{late: {objects: pods}}]\n"+gate("true"), "other people's objects would be late too"))

var _ = It("exits 4 at once for kind without Docker or podman, and points to the embedded cluster", func() {
	dir := folder(map[string]string{"s.yaml": header("s") + gate("true")})
	cmd := command(dir, "run", ".", "--cluster", "kind")
	cmd.Env = append(cmd.Env, "PATH="+dir)
	session := start(cmd)
	Eventually(session).Should(gexec.Exit(4))
	Expect(session.Err).To(gbytes.Say("kind needs Docker or podman .*--cluster embedded"))
})
