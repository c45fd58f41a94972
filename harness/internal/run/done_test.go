package run

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

type talkativeNodes struct{ cluster.Nodes }

func (talkativeNodes) CollectLogs(dir string) error {
	return os.CopyFS(dir, fstest.MapFS{"node/app.log": {Data: []byte("login with correct-horse\n")}})
}

func TestTheNodesLogsAreRedacted(t *testing.T) {
	var done Done
	done.Path = t.TempDir()
	done.Plan = plantest.Draw(t, "setup: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: correct-horse}}]", nil)
	err := done.saveNodeLogs(talkativeNodes{})
	saved, _ := os.ReadFile(filepath.Join(done.Path, "nodes", "node", "app.log"))
	if err != nil || string(saved) != "login with [redacted]\n" {
		t.Errorf("got %q, %v", saved, err)
	}
}
