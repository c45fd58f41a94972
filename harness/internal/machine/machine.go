// Package machine looks after what Tardy needs and leaves on this machine.
package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/cluster/kind"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/internal/plan"
)

// Setup fetches the binaries of a Kubernetes version, or with "" the default one, and returns their folder.
func Setup(ctx context.Context, kubernetes string, onProgress func(phase, detail string)) (string, error) {
	version, err := plan.Kubernetes(kubernetes)
	if err != nil {
		return "", input.Errorf("--kubernetes: %v", err)
	}
	set, err := assets.Ensure(ctx, version, onProgress)
	return set.Dir, err
}

// Clean removes the kind clusters, temporary folders and partial downloads of runs that are over, and with cache the cached
// binaries too. It leaves results and running trials alone, and returns what it removed.
func Clean(cache bool) ([]string, error) {
	var clusters []string
	folders, scratchErr := scratch.Clean(func(folder string) error {
		name, err := kind.Release(folder)
		if name != "" {
			clusters = append(clusters, "the kind cluster "+name)
		}
		return err
	})
	entries, cacheErr := assets.Clean(cache)
	return slices.Concat(clusters, folders, entries), errors.Join(scratchErr, cacheErr)
}

// Diagnosis is one thing that Doctor looked at.
type Diagnosis struct {
	Subject string `json:"subject"`
	// OK is false if a run would fail for it.
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Doctor says whether this machine can run trials on a Kubernetes version. It fetches nothing.
func Doctor(ctx context.Context, kubernetes string) ([]Diagnosis, error) {
	version, err := plan.Kubernetes(kubernetes)
	if err != nil {
		return nil, input.Errorf("--kubernetes: %v", err)
	}
	var all []Diagnosis
	for _, look := range []struct {
		subject string
		at      func() (string, error)
	}{
		{"Kubernetes " + version, func() (string, error) { return diagnoseBinaries(ctx, version) }},
		{"shell", func() (string, error) { return exec.LookPath("/bin/sh") }},
		{"temporary folder", diagnoseScratch},
		{"loopback", diagnosePorts},
	} {
		detail, err := look.at()
		if err != nil {
			detail = err.Error()
		}
		all = append(all, Diagnosis{look.subject, err == nil, detail})
	}
	clock := skip.Available()
	if clock != nil {
		clock = fmt.Errorf("%w; explore takes the real clock here", clock)
	}
	// These are needed only by some scenarios.
	for _, optional := range []struct {
		subject string
		problem error
	}{
		{"kind (optional)", kind.Available(ctx)}, {"images (optional)", container.Available()}, {"inCluster (optional)", container.CanMount()},
		{"clock: skip (optional)", clock},
	} {
		all = append(all, Diagnosis{optional.subject, true, cmp.Or(optional.problem, errors.New("available")).Error()})
	}
	return append(all, Diagnosis{"container", true, diagnoseContainer(ctx)}), nil
}

func diagnoseBinaries(ctx context.Context, version string) (string, error) {
	set, found, err := assets.Find(version)
	if err != nil {
		return "", err
	}
	if found {
		actual, err := assets.Version(ctx, set)
		return fmt.Sprintf("version %s is in %s (%s)", actual, set.Dir, set.Origin), err
	}
	usable, unusable := assets.Sources()
	if len(usable) == 0 {
		return "", fmt.Errorf("missing, and there is no way to get it (%s); install Go or micromamba, or set TARDY_ASSETS", strings.Join(unusable, "; "))
	}
	detail := "missing; tardy setup, or the first run, gets it from " + strings.Join(usable, ", or else ")
	if len(unusable) > 0 {
		detail += " (not " + strings.Join(unusable, "; ") + ")"
	}
	return detail, nil
}

func diagnoseScratch() (string, error) {
	folder, err := scratch.New()
	if err != nil {
		return "", err
	}
	return os.TempDir() + " is writable", folder.Remove()
}

func diagnosePorts() (string, error) {
	reserved, err := port.Reserve()
	if err != nil {
		return "", err
	}
	reserved.Release()
	return "ports on 127.0.0.1 can be opened", nil
}
