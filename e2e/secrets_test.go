package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness/spec"
)

// readIfThere is for the files of a run that is still on, which may not exist yet, or be replaced at any moment.
func readIfThere(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// filesWith returns the names of the files under the folder that have the text in them.
func filesWith(dir, text string) ([]string, error) {
	var names []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(readIfThere(path), text) {
			names = append(names, entry.Name())
		}
		return err
	})
	return names, err
}

var _ = Describe("secrets", func() {
	It("are kept out of the results wherever they came from, and a replay is given them again", func() {
		GinkgoT().Setenv("VAULT_ENTRY", "MARKER/from-set")
		GinkgoT().Setenv("LICENCE", "MARKER-passed")
		GinkgoT().Setenv("CLOUD_LOGIN", "MARKER-not-passed")
		dir := folder(map[string]string{"s.yaml": header("s") + "vars: {entry: none, build: fixed, word: none}\n" + gate(`
			kubectl create secret generic db --from-literal=url=postgres://app:MARKER-written@db/shop --from-literal=word=${word}
			echo "${entry} $LICENCE [$CLOUD_LOGIN] MARKER-written" | tee seen; echo ${build} app; exit 1`, "passEnv: [LICENCE]")})
		const seen = "MARKER/from-set MARKER-passed [] MARKER-written\n"

		o := run(dir, "s.yaml", "--seed", "1", "--set", "entry=MARKER/from-set", "--set", "build=flawed", "--set", "word=xyzzy")
		Expect(read(filepath.Join(dir, "seen"))).To(Equal(seen))
		Expect(filesWith(o.out, "MARKER")).To(BeEmpty())
		Expect(filesWith(o.out, "xyzzy")).To(BeEmpty())
		Expect(o.said).NotTo(ContainSubstring("MARKER"))
		Expect(o.file("s", "gate.log")).To(HaveSuffix("[redacted] [redacted] [] [redacted]\nflawed app\n"))
		Expect(o.Trials[0].Again).To(HaveSuffix(`--seed 1 --set build=flawed --set entry="${VAULT_ENTRY:?}" --set word=left-out-by-tardy`))

		again := do(dir, "replay", filepath.Join(o.out, o.Trials[0].Dir), "--set", "entry=MARKER/from-set")
		Expect(again.Replay.CameBack).To(Equal(1), again.said)
		Expect(again.Warnings).To(ContainElement(ContainSubstring("--set word=VALUE")))
		Expect(read(filepath.Join(dir, "seen"))).To(Equal(seen))
		Expect(filesWith(again.out, "MARKER")).To(BeEmpty())
	})

	It("are not looked for in the name of an object's resource", func() {
		const setup = `setup:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: postgresclusters.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: PostgresCluster, plural: postgresclusters}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - {apiVersion: example.com/v1, kind: PostgresCluster, metadata: {name: db}}
  - {apiVersion: v1, kind: Secret, metadata: {name: login, namespace: default}, stringData: {user: postgres}}
`
		o := run(folder(map[string]string{"s.yaml": header("s") + setup + gate("echo postgresclusters/db has the user postgres; exit 1")}), "s.yaml")
		Expect(o.file("s", "gate.log")).To(HaveSuffix("postgresclusters/db has the user [redacted]\n"))
	})

	It("are kept out of what explore writes and resumes from, and its scenario still shows the finding", func() {
		GinkgoT().Setenv("LICENCE", "MARKER-passed")
		dir := folder(map[string]string{
			"chart/Chart.yaml":        "{apiVersion: v2, name: shop, version: 1.0.0}",
			"chart/templates/ca.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {hash: {{ sha256sum .Values.db.seed | quote }} }}",
			"check.sh":                "#!/bin/sh\necho \"$LICENCE\"; test -n \"$LICENCE\" && kubectl get configmap ca >/dev/null 2>&1\n",
		})
		o := do(dir, "explore", "--parallel", "1", "--faults", "late", "--chart", "chart", "--set", "db.seed=MARKER-from-set", "--pass-env", "LICENCE", "--", "./check.sh")
		Expect(o.status).To(Equal(1), o.said)
		Expect(filesWith(o.out, "MARKER")).To(BeEmpty())
		written := run(dir, filepath.Join(o.out, o.Exploration.Flaws[0].Scenario), "--set", "db-seed=MARKER-from-set")
		Expect(written.Trials[0]).To(spec.Pass())
		Expect(written.Warnings).To(BeEmpty())
	})

	It("leave the files as soon as they are known, so that a run which is killed has none", func() {
		dir := folder(map[string]string{"s.yaml": header("s") + gate(
			"echo MARKER-early; kubectl create secret generic db --from-literal=a=MARKER-early; echo stored; exec sleep 600", "timeout: 10m") + "timeout: 10m"})
		out := filepath.Join(dir, "out")
		session := start(command(dir, "run", "s.yaml", "--seed", "1", "--out", out))
		Eventually(readIfThere).WithArguments(filepath.Join(out, "s-seed1", "gate.log")).Should(HaveSuffix("stored\n"))
		Eventually(filesWith).WithArguments(out, "MARKER").Should(BeEmpty())
		Expect(session).NotTo(gexec.Exit())
	})
})
