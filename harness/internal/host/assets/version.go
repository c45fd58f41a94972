package assets

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// Version runs the API server to ask for its version, which also shows that it runs on this machine.
func Version(ctx context.Context, set Set) (string, error) {
	out, err := exec.CommandContext(ctx, set.Path(APIServer), "--version").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s does not run: %w: %s", set.Path(APIServer), err, strings.TrimSpace(string(out)))
	}
	return strings.TrimPrefix(strings.TrimSpace(string(out)), "Kubernetes v"), nil
}
