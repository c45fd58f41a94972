package e2e_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"golang.org/x/text/encoding/unicode"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/spec"
)

var _ = It("gives the same result for scenarios and manifests as people save them", func() {
	const (
		plain    = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ca\ndata:\n  owner: Zoë\n"
		asJSON   = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca"}, "data": {"owner": "Zoë"}}`
		expected = "setup: [mes objets/é.yaml]\nexpect:\n  - object: cm/default/ca\n    cel: self.data.owner == 'Zoë'\n"
	)
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			Expect(err).NotTo(HaveOccurred())
			return encoded
		}
	}
	files := map[string]string{}
	add := func(name, scenario, manifest string) {
		files[name+"/scénario 1.yaml"] = scenario
		files[name+"/mes objets/é.yaml"] = manifest
	}
	for name, save := range map[string]func(string) string{
		"bom":       func(text string) string { return "\ufeff" + text },
		"crlf":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"utf-16le":  utf16(unicode.LittleEndian),
		"utf-16be":  utf16(unicode.BigEndian),
		"documents": func(text string) string { return "---\n# nothing\n---\n" + text + "---\n" },
	} {
		add(name, save(header(name)+expected+"recoverWithin: 1m30s\n"), save(plain))
	}
	add("list", header("list")+expected, "apiVersion: v1\nkind: List\nitems:\n  - "+asJSON)
	add("json", `{"apiVersion": "tardy/v1", "kind": "Scenario", "name": "json", "setup": ["mes objets"], "expect": [{"object": "cm/default/ca"}]}`, asJSON)
	add("anchors", header("anchors")+strings.Replace(expected, "  - object", "  - &ca\n    object", 1)+"always: [*ca, {<<: *ca, cel: 'has(self.data)'}]",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ca, annotations: &all {owner: Zoë}}\ndata: {<<: *all}")
	Expect(run(folder(files), ".").Trials).To(And(HaveLen(len(files)/2), HaveEach(spec.Pass())))
})

var _ = Describe("--out", func() {
	DescribeTable("does not overwrite a user's file", func(name string) {
		dir := folder(map[string]string{"s.yaml": header("s") + gate("true"), name: "mine"})
		Expect(tardy(dir, "run", "s.yaml", "--out", ".")).To(gexec.Exit(2))
		Expect(read(filepath.Join(dir, name))).To(Equal("mine"))
	}, Entry(nil, "result.json"), Entry(nil, "report.html"), Entry(nil, "junit.xml"))

	It("serves two runs at once, which do not disturb each other", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + gate(`kubectl create configmap only-once && touch "here-$$" && until [ $(ls here-* | wc -l) = 2 ]; do sleep 0.1; done`, "timeout: 2m")})
		for _, session := range []*gexec.Session{start(command(dir, "run", "s.yaml", "--seed", "1")), start(command(dir, "run", "s.yaml", "--seed", "1"))} {
			Eventually(session).Should(gexec.Exit(0))
		}
		Expect(do(dir, "report", harness.DefaultOut).Trials).To(HaveLen(2))
	})
})

var _ = DescribeTable("a full disk gives exit 4 with the cause, and no finding", func(script string) {
	needsNamespaces()
	dir := folder(map[string]string{"small/.keep": "", "s.yaml": header("s") + gate(`head -c 400000000 /dev/zero > "$SMALL/filler"; seq 100000; exit 1`, "passEnv: [SMALL]")})
	cmd := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", "mount -t tmpfs -o size=300m none small && "+script, filepath.Join(root, "bin", "tardy"))
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "SMALL="+dir+"/small")
	session := start(cmd)
	Eventually(session).Should(gexec.Exit(4))
	Expect(session.Err).To(gbytes.Say("no space left on device|is full"))
	Expect(session.Out).NotTo(gbytes.Say("FAIL"))
},
	Entry("under the results", `exec "$0" run s.yaml --out small/out`),
	Entry("under a temporary folder too small for etcd", `mount -t tmpfs -o size=20m none small && TMPDIR=$SMALL exec "$0" run s.yaml`),
	Entry("under the temporary folder", `TMPDIR=$SMALL exec "$0" run s.yaml`))

var _ = It("exits 4 when the port that an operator is to serve on is taken", func() {
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(taken.Close)
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	session := tardy(folder(map[string]string{"s.yaml": header("s") + operator("exit 1", "serves: [{service: default/hook, port: "+port+"}]")}), "run", ".")
	Expect(session).To(gexec.Exit(4))
	Expect(session.Err).To(gbytes.Say("port " + port + ", which op is to serve on, is taken"))
})

var _ = It("ships a Job that the real server accepts, whose index picks the shard", func() {
	o := run(folder(map[string]string{"job.yaml": read(filepath.Join(root, "deploy", "job.yaml")), "s.yaml": header("s") + `setup: [job.yaml]
expect:
  - {objects: pods/default, cel: "items.map(p, p.metadata.annotations['batch.kubernetes.io/job-completion-index']).exists(i, i == '3') && size(items) == 4"}
`}), "s.yaml")
	Expect(o.Trials[0]).To(spec.Pass())

	var job batchv1.Job
	_, written, _ := strings.Cut(read(filepath.Join(root, "deploy", "job.yaml")), "\n---\n")
	Expect(yaml.Unmarshal([]byte(written), &job)).To(Succeed())
	container := job.Spec.Template.Spec.Containers[0]
	cmd := exec.Command(container.Command[0], container.Command[1:]...)
	cmd.Env = []string{"PATH=" + folder(map[string]string{"tardy": "#!/bin/sh\necho \"$*\""}), "JOB_COMPLETION_INDEX=3"}
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	Expect(cmd.Output()).To(ContainSubstring(fmt.Sprintf("--shard 4/%d ", *job.Spec.Completions)))
})

var _ = It("creates an object that has only a generateName, once for each time that it is written", func() {
	const generated = "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: note-, namespace: later, labels: {made: up}}}"
	// The step is tried again and again, until the operator has made its namespace.
	o := run(folder(map[string]string{"s.yaml": header("s") + "setup: [" + strings.Replace(generated, "later", "default", 1) + "]\nsettle: 0s\n" +
		operator("kubectl create namespace later; exec sleep 600") + "steps: [{apply: " + generated + "}, {apply: " + generated + "}]\n" +
		`expect: [{objects: configmaps, selector: made=up, cel: "size(items) == 3 && items.all(c, c.metadata.name.matches('^note-[a-z0-9]{5}$'))"}]`}), "s.yaml")
	Expect(o.Trials[0]).To(spec.Pass())
})
