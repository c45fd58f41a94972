package kind

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/tardy/tardy/harness/internal/host/image"
)

// notingNode appends to a file each archive that it is given, and what else ctr is to do with images.
type notingNode struct {
	nodes.Node
	file string
}

func (n notingNode) Command(name string, _ ...string) kindexec.Cmd {
	if name == "containerd" {
		return kindexec.Command("echo", "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".containerd]\nsnapshotter = \"native\"")
	}
	return kindexec.Command("tee", "-a", n.file)
}

func (n notingNode) CommandContext(_ context.Context, _ string, args ...string) kindexec.Cmd {
	return kindexec.Command("sh", "-c", `echo "$1" >> "$0"`, n.file, strings.Join(args[2:], " "))
}

// noting returns a cluster with one such node, what writes an archive, and what returns the node's notes since its last call.
func noting(t *testing.T) (c *Cluster, archive func(name, content string) string, notes func() string) {
	t.Helper()
	folder := t.TempDir()
	node := notingNode{file: filepath.Join(folder, "notes")}
	c = &Cluster{nodes: []nodes.Node{node}, given: map[string]string{}, loaded: map[string]bool{}, provided: map[string]string{}}
	archive = func(name, content string) string {
		path := filepath.Join(folder, name+".tar")
		NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}
	return c, archive, func() string {
		defer os.Remove(node.file)
		text, _ := os.ReadFile(node.file) // there is none if nothing was done
		return string(text)
	}
}

func TestAnArchiveIsLoadedUnlessTheNodesHaveIt(t *testing.T) {
	g := NewWithT(t)
	c, archive, notes := noting(t)
	for _, content := range []string{"a1 ", "b1 ", "a1 ", "a2 ", "a1 ", "b1 "} {
		g.Expect(c.LoadImage(t.Context(), archive(content[:1], content))).To(Succeed())
	}
	g.Expect(notes()).To(Equal("a1 b1 a2 a1 "))
}

func TestAMappedImageIsLoadedOnceAndItsNamesFollowThePlans(t *testing.T) {
	g := NewWithT(t)
	c, archive, notes := noting(t)
	provide := func(name, build string) string {
		g.Expect(c.Provide(t.Context(), name, image.Image{Archive: archive(build, "load "+build+"\n"), PackedAs: build})).To(Succeed())
		return notes()
	}
	digest := "@sha256:" + strings.Repeat("a", 64)
	g.Expect(provide("app", "old")).To(Equal("load old\ntag --force old docker.io/library/app:latest\n"))
	g.Expect(provide("app", "old")).To(BeEmpty())
	g.Expect(provide("example.com/app:1"+digest, "old")).To(Equal("tag --force old example.com/app" + digest + "\n"))
	g.Expect(provide("localhost/app:1", "old")).To(Equal("tag --force old localhost/app:1\n"))
	g.Expect(provide("app", "new")).To(Equal("load new\ntag --force new docker.io/library/app:latest\n"))
	g.Expect(c.Withdraw(t.Context(), func(name string) bool { return name != "app" })).To(Succeed())
	g.Expect(notes()).To(Equal("remove docker.io/library/app:latest\n"))
	g.Expect(provide("app", "old")).To(Equal("tag --force old docker.io/library/app:latest\n"))
}
