package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/tardy/tardy/harness/internal/base/input"
	hostengine "github.com/tardy/tardy/harness/internal/host/engine"
)

const (
	namePrefix = "tardy-"
	// nameFile, in a cluster's temporary folder, is how the cluster of a killed run is found.
	nameFile = "kind-cluster"
)

// kubeconfigIn is given to every call of kind's that would otherwise edit the user's own.
func kubeconfigIn(folder string) string { return filepath.Join(folder, "kubeconfig") }

// engine is kind on Docker or podman.
type engine struct {
	*kindcluster.Provider
	command string
}

func findEngine(ctx context.Context, onProgress func(string)) (*engine, error) {
	found, err := hostengine.Find(ctx)
	if err != nil {
		return nil, fmt.Errorf("kind needs Docker or podman (%w). The embedded cluster needs neither: use --cluster embedded", err)
	}
	provider := kindcluster.ProviderWithDocker()
	if found == hostengine.Podman {
		provider = kindcluster.ProviderWithPodman()
	}
	return &engine{kindcluster.NewProvider(provider, kindcluster.ProviderWithLogger(progress(onProgress))), string(found)}, nil
}

// save writes the image for one platform. With containerd's store, Docker would otherwise name platforms that the
// archive lacks. An engine that does not know the flag keeps only one anyway.
func (e *engine) save(ctx context.Context, image, platform, archive string) error {
	args := []string{"save", "--output", archive}
	help, _ := exec.CommandContext(ctx, e.command, "save", "--help").Output() // saving reports what is wrong
	if bytes.Contains(help, []byte("--platform")) {
		args = append(args, "--platform", platform)
	}
	output, err := exec.CommandContext(ctx, e.command, append(args, "--", image)...).CombinedOutput()
	if err != nil {
		return input.Errorf("%s; build or pull the image first", bytes.TrimSpace(output))
	}
	return nil
}

// Available says why kind cannot run here, or is nil.
func Available(ctx context.Context) error {
	_, err := findEngine(ctx, func(string) {})
	return err
}

// Release deletes the cluster that a temporary folder belongs to, if any, and returns its name.
func Release(folder string) (string, error) {
	name, err := os.ReadFile(filepath.Join(folder, nameFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.HasPrefix(name, []byte(namePrefix)) {
		return "", nil
	}
	var e *engine
	if err == nil {
		e, err = findEngine(context.Background(), func(string) {})
	}
	if err == nil {
		err = e.Delete(string(name), kubeconfigIn(folder))
	}
	if err != nil {
		return "", fmt.Errorf("cannot delete the kind cluster %s; tardy clean tries again: %w", name, withOutput(err))
	}
	return string(name), nil
}

// stackFrame matches what kubeadm prints after the cause of its failure.
var stackFrame = regexp.MustCompile(`(?m)^\S+\n\t\S+:\d+$\n?`)

// withOutput adds the last words of the command that failed, which kind keeps out of its errors.
func withOutput(err error) error {
	failed := kindexec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(stackFrame.ReplaceAllString(string(failed.Output), "")), "\n")
	return fmt.Errorf("%w; its last output:\n    %s", err, strings.Join(lines[max(0, len(lines)-20):], "\n    "))
}

// progress takes kind's log, and passes on the steps that it announces.
type progress func(string)

func (p progress) Info(message string) {
	step, begins := strings.CutPrefix(strings.TrimSpace(message), "• ")
	if begins {
		p(strings.TrimRightFunc(step, func(r rune) bool { return r > unicode.MaxASCII || r == '.' || r == ' ' }))
	}
}

func (p progress) Infof(format string, args ...any)   { p.Info(fmt.Sprintf(format, args...)) }
func (p progress) V(kindlog.Level) kindlog.InfoLogger { return p }
func (progress) Enabled() bool                        { return false }
func (progress) Warn(string)                          {}
func (progress) Warnf(string, ...any)                 {}
func (progress) Error(string)                         {}
func (progress) Errorf(string, ...any)                {}
