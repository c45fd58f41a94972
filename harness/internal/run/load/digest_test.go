package load_test

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
)

func digestOf(t *testing.T, set values) string {
	t.Helper()
	digest, err := open(t, "s.yaml", set).Digest(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return digest
}

func TestWhatChangesTheDigest(t *testing.T) {
	set := values{}
	project(t, "vars: {image: none, token: none}\nsteps: [{run: 'sh install.sh ${image} ${token}', passEnv: [SHOP_*]}]", values{
		".gitignore": "*", "install.sh": "bin/tool", "out/result.json": `{"format": 1, "trials": []}`,
	})
	before := digestOf(t, set)
	for _, c := range []struct {
		what    string
		change  func()
		changes bool
	}{
		{"an executable is built", func() { write(t, "bin/tool", "one", 0o755) }, true},
		{"it is built again, the same", func() { write(t, "bin/tool", "one", 0o755) }, false},
		{"it is built again, differently", func() { write(t, "bin/tool", "two", 0o755) }, true},
		{"a script is added that is only sourced", func() { write(t, "lib/functions.sh", "true", 0o644) }, true},
		{"a program writes a log", func() { write(t, "install.log", "done", 0o644) }, false},
		{"a marker is touched", func() { write(t, "done", "", 0o755) }, false},
		{"an executable is kept among the results", func() { write(t, "out/s-seed1/work/tool", "one", 0o755) }, false},
		{"a value is given that is not saved", func() { set["image"] = "example.com/a:One" }, true},
		{"another is given", func() { set["image"] = "example.com/a:Two" }, true},
		{"a variable is passed", func() { t.Setenv("SHOP_MODE", "careful") }, true},
		{"a credential is passed", func() { t.Setenv("SHOP_TOKEN", "for-this-run") }, false},
	} {
		c.change()
		after := digestOf(t, set)
		if (after != before) != c.changes {
			t.Errorf("when %s, the digest goes from %.8s to %.8s", c.what, before, after)
		}
		before = after
	}
}

func TestTheDigestFollowsTheSourceOfAGoCommand(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("TARDY_CACHE", t.TempDir())
	project(t, "images: {app: {go: ., optional: true}}", values{".gitignore": "*", "go.mod": "module app", "main.go": "package main; func main() {}"})
	before := digestOf(t, nil)
	g.Expect(digestOf(t, nil)).To(Equal(before))
	write(t, "main.go", "package main; func main() { println() }", 0o644)
	g.Expect(digestOf(t, nil)).NotTo(Equal(before))
}

func TestTheDigestFollowsTheOtherFilesOfALocalBuild(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("TARDY_CACHE", t.TempDir())
	project(t, "images: {app: {go: ., optional: true, files: {/etc/app: config}}}", values{
		".gitignore": "*", "go.mod": "module app", "main.go": "package main; func main() {}",
		"config/deep/a.yaml": "", "kodata/b.yaml": "", "linked/c.yaml": "", "unused/d.yaml": "",
	})
	g.Expect(os.Symlink("../linked", "kodata/link")).To(Succeed())
	g.Expect(os.Symlink("..", "config/deep/loop")).To(Succeed())
	for file, changes := range map[string]bool{"config/deep/a.yaml": true, "kodata/b.yaml": true, "linked/c.yaml": true, "unused/d.yaml": false} {
		before := digestOf(t, nil)
		write(t, file, "changed", 0o644)
		g.Expect(digestOf(t, nil) != before).To(Equal(changes), file)
	}
}

func TestTheDigestFollowsATagThatMoves(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	name := strings.TrimPrefix(server.URL, "http://") + "/app:main"
	push := func(content string) {
		built, err := crane.Image(map[string][]byte{"app": []byte(content)})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(crane.Push(built, name)).To(Succeed())
	}
	project(t, "images: {'*': pull}\nsetup: [{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: app, image: '"+name+"'}]}}]", nil)
	push("sound")
	first := digestOf(t, nil)
	g.Expect(digestOf(t, nil)).To(Equal(first))
	push("broken")
	g.Expect(digestOf(t, nil)).NotTo(Equal(first))
}
