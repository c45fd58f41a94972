//go:build e2e

// These tests pass on a quiet machine, and both are flaky. One is to blame for that itself, and in the other the operator is.
package e2e

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestSiteGetsDeployment(t *testing.T) {
	namespace := newSite(t)
	time.Sleep(3 * time.Second)
	kubectl(t, "get", "deployment/blog", "--namespace", namespace)
}

func TestTwoSites(t *testing.T) {
	for range 2 {
		kubectl(t, "wait", "deployment/blog", "--namespace", newSite(t), "--for=create", "--timeout=20s")
	}
}

// newSite applies the sample in a namespace of the test's own.
func newSite(t *testing.T) string {
	namespace := "test-" + strings.ToLower(rand.Text()[:8])
	kubectl(t, "create", "namespace", namespace)
	t.Cleanup(func() { kubectl(t, "delete", "namespace", namespace, "--wait=false") })
	kubectl(t, "create", "--filename", "../sample.yaml", "--namespace", namespace, "--validate=false")
	return namespace
}

func kubectl(t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.Command("kubectl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %s: %s", args[0], output)
	}
}
