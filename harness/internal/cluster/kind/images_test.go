package kind

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"
)

// notingNode appends each archive that it is given to a file.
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

func TestAnArchiveIsLoadedUnlessTheNodesHaveItUnderThatName(t *testing.T) {
	node := notingNode{file: filepath.Join(t.TempDir(), "given")}
	c := &Cluster{nodes: []nodes.Node{node}, loaded: map[string]string{}}
	archive := filepath.Join(t.TempDir(), "image.tar")
	for _, image := range []struct{ name, content string }{{"a", "a1 "}, {"b", "b1 "}, {"a", "a1 "}, {"a", "a2 "}, {"a", "a1 "}, {"b", "b1 "}} {
		err := os.WriteFile(archive, []byte(image.content), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		err = c.LoadArchive(image.name, archive)
		if err != nil {
			t.Fatal(err)
		}
	}
	given, err := os.ReadFile(node.file)
	if err != nil || string(given) != "a1 b1 a2 a1 " {
		t.Errorf("the node was given %q: %v", given, err)
	}
}
