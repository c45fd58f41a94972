package saved_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/saved"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestAMovedTrialIsToldFromThoseWithOtherPurposes(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	purposes := []string{"", "clean", "plans", "pools", "confirm", "shrink", "repeat", "blame"}
	for _, purpose := range purposes {
		g.Expect(os.MkdirAll(filepath.Join("moved", purpose, "s-seed1"), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join("moved", purpose, "s-seed1", trace.FileName), nil, 0o644)).To(Succeed())
	}
	for _, purpose := range purposes {
		g.Expect(saved.Find(filepath.Join("tardy-out", purpose, "s-seed1"))).To(Equal(filepath.Join("moved", purpose, "s-seed1")))
	}
}
