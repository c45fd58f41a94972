package testsuite

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/host/port"
)

// listingLimit ends a suite that waits for a cluster before it lists its tests.
const listingLimit = 2 * time.Minute

const nowhereConfig = `{apiVersion: v1, kind: Config, current-context: none, clusters: [{name: none, cluster: {server: "http://%s"}}],
  contexts: [{name: none, context: {cluster: none}}]}`

// offline runs a line that lists tests, with a home and a kubeconfig that lead to no cluster. A suite's own code runs even
// then, and must not find the user's.
func (c call) offline(ctx context.Context, home, shell string) (string, error) {
	nowhere, err := port.Reserve()
	if err != nil {
		return "", err
	}
	defer nowhere.Release()
	kubeconfig := filepath.Join(home, "kubeconfig")
	err = os.WriteFile(kubeconfig, fmt.Appendf(nil, nowhereConfig, nowhere.Address()), 0o600)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, listingLimit)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", shell)
	command.Env = append(c.environ(), "HOME="+home, "KUBECONFIG="+kubeconfig)
	return c.output(command)
}

func (c call) environ() (env []string) {
	for name, value := range c.env {
		env = append(env, name+"="+value)
	}
	return env
}

const shownLines = 20

// output returns what the command prints. An error has the end of that.
func (c call) output(command *exec.Cmd) (string, error) {
	command.Dir = c.dir
	command.WaitDelay = time.Second // a process that it has started may hold the output open
	printed, err := command.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
		err = fmt.Errorf("%w:\n%s", err, strings.Join(lines[max(0, len(lines)-shownLines):], "\n"))
	}
	return string(printed), err
}
