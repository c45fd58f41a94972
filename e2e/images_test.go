package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/internal/imagetest"
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

const twoPods = `setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {neverRun: "${registry}/missing:1"}}
  - {apiVersion: v1, kind: Pod, metadata: {name: static}, spec: {restartPolicy: Never, securityContext: {runAsNonRoot: true},
     initContainers: [{name: before, image: "${registry}/static:1"}], containers: [{name: main, image: "${registry}/static:1", args: [self, given]}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: shell}, spec: {restartPolicy: Never,
     containers: [{name: main, image: "${registry}/shell:1", command: [sh, -c, "ls /bin; ls /usr/share"]}]}}
`

var _ = Describe("images", Ordered, ContinueOnFailure, func() {
	var static, shell imagev1.Image
	var host string

	BeforeAll(func() {
		needsContainers()
		config := imagev1.Config{Entrypoint: []string{"/tool"}, Cmd: []string{"self", "own"}, User: "65532:65532", WorkingDir: "/work", Env: []string{"FROM=image"}}
		static = must(imagetest.Build(config, []imagetest.Entry{{Path: "tool", Content: read(filepath.Join(root, "bin", "podtool"))}}))
		shell = must(imagetest.Build(imagev1.Config{}, must(imagetest.Programs("/bin/sh", "/bin/ls")), []imagetest.Entry{{Path: "usr/share/only-here"}}))
		server := imagetest.PrivateRegistry("opensesame")
		DeferCleanup(server.Close)
		host = server.Listener.Addr().String()
		user := crane.WithAuth(&authn.Basic{Username: "me", Password: "opensesame"})
		Expect(crane.Push(static, host+"/static:1", user)).To(Succeed())
		Expect(crane.Push(shell, host+"/shell:1", user)).To(Succeed())
	})

	// project returns a folder whose scenario maps the images as given, and sets the registry's password.
	project := func(images, password string) string {
		dir := folder(map[string]string{
			"s.yaml":      header("s") + "vars: {registry: '" + host + "'}\nimages: " + images + "\n" + twoPods,
			"config.json": fmt.Sprintf(`{"auths": {%q: {"username": "me", "password": %q}}}`, host, password),
		})
		GinkgoT().Setenv("DOCKER_CONFIG", dir)
		GinkgoT().Setenv("TARDY_ASSETS", assets)
		GinkgoT().Setenv("TARDY_CACHE", filepath.Join(dir, "cache"))
		return dir
	}
	expectBoth := func(o outcome) {
		GinkgoHelper()
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.file("s", "static_before.log")).To(ContainSubstring("args=[own]"))
		Expect(o.file("s", "static.log")).To(ContainSubstring("user=65532:65532 folder=/work from=image home=/ args=[given] fresh=true shell=false"))
		Expect(o.file("s", "shell.log")).To(HaveSuffix("]\nls\nsh\nonly-here\n"))
	}

	It("run from an archive and from an OCI layout", func() {
		dir := project("{'*/static': static.tar, '*/shell': {archive: shell}}", "")
		Expect(crane.Save(static, "any/name:2", filepath.Join(dir, "static.tar"))).To(Succeed())
		Expect(crane.SaveOCI(shell, filepath.Join(dir, "shell"))).To(Succeed())
		expectBoth(run(dir, "s.yaml"))
	})

	It("are pulled with the user's password, and replayed by their digests without the registry", func() {
		dir := project("{'*': pull}", "opensesame")
		o := run(dir, "s.yaml")
		expectBoth(o)
		Expect(o.file("s", "plan.yaml")).To(ContainSubstring(must(static.Digest()).String()))
		Expect(os.Remove(filepath.Join(dir, "config.json"))).To(Succeed())
		expectBoth(do(dir, "replay", filepath.Join(o.out, o.Trials[0].Dir)))
	})

	It("can write to their volumes on a read-only root, and are stopped with their own signal", func() {
		config := imagev1.Config{Volumes: map[string]struct{}{"/data": {}}, StopSignal: "SIGUSR1", Entrypoint: []string{"/bin/sh", "-c",
			`trap 'echo drained; exit 0' USR1; : > /data/new && ls /data; (: > /other); echo up; while :; do sleep 0.05; done`}}
		built := must(imagetest.Build(config, must(imagetest.Programs("/bin/sh", "/bin/ls", "/bin/sleep")), []imagetest.Entry{{Path: "data/old"}}))
		dir := project("{}", "")
		Expect(crane.Save(built, "app", filepath.Join(dir, "app.tar"))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(header("s")+`images: {app: app.tar}
setup: [{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: app, image: app, securityContext: {readOnlyRootFilesystem: true}}]}}]
steps: [{wait: {log: up}}, {run: kubectl delete pod app}]`), 0o644)).To(Succeed())
		Expect(run(dir, "s.yaml").file("s", "app.log")).To(MatchRegexp(`new\nold\n.*Read-only file system\nup\ndrained\n`))
	})

	It("are refused if they must not run as root, and are told to", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + `images: {app: host}
setup: [{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {securityContext: {runAsNonRoot: true},
  containers: [{name: app, image: app, command: [sleep, "9"], securityContext: {runAsUser: 0}}]}}]`})
		session := tardy(dir, "run", "s.yaml")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`s.yaml:4: .*pods/default/app has runAsNonRoot and runAsUser: 0`))
	})

	DescribeTable("give status 2 and the cause", func(images string, save func(path string) error, cause string) {
		dir := project(images, "wrong")
		Expect(save(filepath.Join(dir, "it.tar"))).To(Succeed())
		session := tardy(dir, "run", "s.yaml")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`s.yaml:5: images.*` + cause))
	},
		Entry("for a refused pull", "{'*': pull}", func(string) error { return nil }, "cannot pull .*401 Unauthorized"),
		Entry("for a key that matches nothing", "{statik: host}", func(string) error { return nil }, "the images are .*/shell:1, .*/static:1"),
		Entry("for a damaged archive", "{'*': it.tar}", func(path string) error {
			saveErr := crane.Save(static, "it", path)
			return errors.Join(saveErr, os.Truncate(path, 100_000))
		}, "cannot take .* from it.tar: .*(damaged|EOF)"),
		Entry("for another architecture", "{'*': it.tar}", func(path string) error {
			config := must(static.ConfigFile()).DeepCopy()
			config.Architecture = "s390x"
			return crane.Save(must(mutate.ConfigFile(static, config)), "it", path)
		}, "s390x"),
		Entry("for a command that the image lacks", "{'*': it.tar}", func(path string) error { return crane.Save(static, "it", path) },
			`the container main of pods/default/shell cannot run: .*"sh"`))
})

var _ = Describe("a trial with pods", func() {
	BeforeEach(needsContainers)

	It("works for a user who is not root, hides the kubeconfig, and leaves nothing after SIGKILL", func() {
		dir := must(os.MkdirTemp("/tmp", "t"))
		DeferCleanup(os.RemoveAll, dir)
		marker := fmt.Sprint(1_000_000 + os.Getpid())
		scenario := header("s") + "images: {shell: host}\nsteps: [{wait: {log: looked}}, {run: touch running; exec sleep 999, timeout: 9m}]\n" +
			"setup: [{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: shell, command: [sh, -c, " +
			fmt.Sprintf(`"cd %s; test -e s.yaml -a ! -e kubeconfig && ! touch s.yaml && echo looked; touch new; setsid sleep %s & wait"]}]}}]`, dir, marker)
		Expect(os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(scenario), 0o644)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "kubeconfig"), nil, 0o644)).To(Succeed())
		cmd := command(dir, "run", "s.yaml")
		cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "KUBECONFIG=kubeconfig", "TMPDIR=" + filepath.Join(dir, "t"), "TARDY_ASSETS=" + assets}
		Expect(os.Mkdir(filepath.Join(dir, "t"), 0o777)).To(Succeed())
		if os.Geteuid() == 0 {
			// Nobody else may be able to reach the programs where they are.
			copied := exec.Command("sh", "-c", `cp -L "$1"/bin/tardy "$2"/kube* . && chown -R 65534 .`, "sh", root, assets)
			copied.Dir = dir
			Expect(copied.Run()).To(Succeed())
			cmd.Path = filepath.Join(dir, "tardy")
			cmd.Env = append(cmd.Env, "TARDY_ASSETS="+dir)
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		mounts := read("/proc/self/mounts")
		session := start(cmd)
		Eventually(func() bool {
			_, err := os.Stat(filepath.Join(dir, "running"))
			return err == nil || session.ExitCode() >= 0
		}).Should(BeTrue())
		sleeping := func() error { return exec.Command("pgrep", "-xf", "sleep "+marker).Run() }
		Expect(session).NotTo(gexec.Exit())
		Eventually(sleeping).Should(Succeed())
		Expect(filepath.Join(dir, "new")).NotTo(BeAnExistingFile())
		Eventually(session.Kill()).Should(gexec.Exit())
		Eventually(sleeping).ShouldNot(Succeed())
		Eventually(os.ReadDir).WithArguments(filepath.Join(dir, "t")).Should(BeEmpty())
		Expect(read("/proc/self/mounts")).To(Equal(mounts))
	})
})
