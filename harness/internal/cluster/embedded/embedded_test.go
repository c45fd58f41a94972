package embedded_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/host/assets"
)

// withServer returns binaries whose API server is a script, and the temporary folder that a cluster will use.
func withServer(t *testing.T, script string) (binaries assets.Set, temporary string) {
	g := NewWithT(t)
	binaries = assets.Set{Dir: t.TempDir()}
	if script != "" {
		g.Expect(os.WriteFile(binaries.Path(assets.APIServer), []byte("#!/bin/sh\n"+script), 0o755)).To(Succeed())
	}
	temporary, err := os.MkdirTemp("/tmp", "t") // a socket's path has to be short
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { os.RemoveAll(temporary) })
	t.Setenv("TMPDIR", temporary)
	return binaries, temporary
}

func TestAStartThatFailsGivesTheCauseAndLeavesNoFile(t *testing.T) {
	for script, cause := range map[string]string{
		"":                            "cannot start kube-apiserver",
		"echo no good; exit 7":        "kube-apiserver exited 7; its last output:\n    no good",
		`echo "[$HTTPS_PROXY]"; exit`: "its last output:\n    []",
	} {
		g := NewWithT(t)
		binaries, temporary := withServer(t, script)
		t.Setenv("HTTPS_PROXY", "the-users-own")
		g.Expect(embedded.Start(t.Context(), binaries, false, 1)).Error().To(MatchError(ContainSubstring(cause)))
		g.Expect(os.ReadDir(temporary)).To(BeEmpty())
	}
}

func TestAStartThatIsInterruptedLeavesNoProcessAndNoFile(t *testing.T) {
	g := NewWithT(t)
	pidFile := filepath.Join(t.TempDir(), "pid")
	binaries, temporary := withServer(t, "echo $$ > '"+pidFile+"'; exec sleep 600")
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := embedded.Start(ctx, binaries, false, 1)
		ended <- err
	}()
	var pid int
	g.Eventually(func() error {
		written, _ := os.ReadFile(pidFile)
		_, err := fmt.Sscanf(string(written), "%d\n", &pid)
		return err
	}, 2*time.Minute).Should(Succeed())
	g.Expect(os.ReadDir(temporary)).NotTo(BeEmpty())
	interrupt()
	g.Expect(<-ended).To(MatchError(context.Canceled))
	g.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(os.ReadDir(temporary)).To(BeEmpty())
}
