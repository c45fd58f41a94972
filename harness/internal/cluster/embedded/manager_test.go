package embedded

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

func TestATrialGetsTheSpareManagerOnlyIfThatStillFits(t *testing.T) {
	prepared := []string{"namespace", "job"}
	for name, test := range map[string]struct {
		wanted    []string
		meanwhile func(*spareManager)
		getsSpare bool
	}{
		"it does":                  {prepared, func(*spareManager) {}, true},
		"it has other controllers": {[]string{"namespace"}, func(*spareManager) {}, false},
		"it has died":              {prepared, func(s *spareManager) { s.Process.Kill() }, false},
		"it has waited too long":   {prepared, func(s *spareManager) { s.started = time.Now().Add(-maxParking - time.Second) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			ca := pki.NewCA("ca")
			c := &Cluster{
				binaries: assets.Set{Dir: t.TempDir()}, folder: &scratch.Folder{Path: t.TempDir()},
				Base: cluster.Base{CA: ca, Serving: ca.Issue("localhost"), API: &cluster.Client{Config: &rest.Config{Host: "https://never-called.invalid"}}},
			}
			g.Expect(os.WriteFile(c.binaries.Path(assets.ControllerManager), []byte("#!/bin/sh\nexec sleep 600"), 0o755)).To(Succeed())
			take := func() *cluster.ControllerManager {
				manager, err := c.ControllerManager(test.wanted)
				g.Expect(err).NotTo(HaveOccurred())
				t.Cleanup((&spareManager{ControllerManager: manager}).discard)
				g.Expect(manager.Process.Done()).NotTo(BeClosed())
				return manager
			}
			g.Expect(c.Prepare(prepared)).To(Succeed())
			spare := c.spare.ControllerManager
			c.spare.started = time.Now().Add(time.Hour) // so that a slow machine does not age it
			test.meanwhile(c.spare)

			first := take()
			g.Expect(first == spare).To(Equal(test.getsSpare))
			if !test.getsSpare {
				g.Expect(spare.Process.Done()).To(BeClosed())
			}
			g.Expect(take() == first).To(BeFalse(), "two trials have one manager")
			g.Expect(first.Process.Done()).NotTo(BeClosed())
		})
	}
}
