package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tardy/tardy/harness/internal/host/process"
)

const kubernetesModule = "k8s.io/kubernetes"

var goModule = source{name: "a build of its Go module (10 to 20 CPU minutes, once)", unusable: needs("go"), install: build}

func build(ctx context.Context, wanted order, bin, work string, detail func(string)) error {
	version := wanted.version
	goTool, err := exec.LookPath("go")
	if err != nil {
		return err
	}
	run := func(onLine func(string), args ...string) error {
		// Kubernetes may need a newer Go than the user's, and setup-go keeps a job from fetching that.
		env := append(os.Environ(), "GOTOOLCHAIN=auto", "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=mod", "GOOS=", "GOARCH=")
		return process.Run(ctx, "go "+args[0], process.Spec{Path: goTool, Args: args, Dir: work, Env: env, OnLine: onLine})
	}
	goMod := filepath.Join(work, "go.mod")
	err = os.WriteFile(goMod, []byte("module scratch\n"), 0o644)
	if err != nil {
		return err
	}
	var theirs string
	err = run(func(line string) { theirs = line }, "list", "-m", "-f", "{{.GoMod}}", kubernetesModule+"@v"+version)
	if err != nil {
		return err
	}
	ours, err := scratchModule(theirs, version)
	if err != nil {
		return err
	}
	err = os.WriteFile(goMod, ours, 0o644)
	if err != nil {
		return err
	}
	args := []string{"build", "-v", "-trimpath", "-buildvcs=false", "-ldflags", versionFlags(version), "-o", bin + "/"}
	for _, binary := range wanted.binaries {
		args = append(args, kubernetesModule+"/cmd/"+binary)
	}
	compiled := 0
	return run(func(line string) {
		if !strings.HasPrefix(line, "go: ") {
			compiled++
			line = fmt.Sprintf("%d packages compiled", compiled)
		}
		detail(line)
	}, args...)
}

// scratchModule returns a go.mod that requires Kubernetes. Kubernetes replaces its staging modules by folders that its
// published module lacks, so here each is replaced by its own release.
func scratchModule(theirsPath, version string) ([]byte, error) {
	data, err := os.ReadFile(theirsPath)
	if err != nil {
		return nil, err
	}
	theirs, err := modfile.Parse(theirsPath, data, nil)
	if err != nil {
		return nil, err
	}
	if theirs.Go == nil {
		return nil, fmt.Errorf("%s names no Go version", theirsPath)
	}
	ours := &modfile.File{}
	var problems []error
	problems = append(problems, ours.AddModuleStmt("scratch"))
	problems = append(problems, ours.AddGoStmt(theirs.Go.Version))
	problems = append(problems, ours.AddRequire(kubernetesModule, "v"+version))
	for _, setting := range theirs.Godebug {
		problems = append(problems, ours.AddGodebug(setting.Key, setting.Value))
	}
	for _, replace := range theirs.Replace {
		to := replace.New
		if to.Version == "" {
			to.Path = replace.Old.Path
			to.Version = "v0" + strings.TrimPrefix(version, "1")
		}
		problems = append(problems, ours.AddReplace(replace.Old.Path, "", to.Path, to.Version))
	}
	err = errors.Join(problems...)
	if err != nil {
		return nil, fmt.Errorf("writing a go.mod that builds Kubernetes: %w", err)
	}
	return ours.Format()
}

func versionFlags(version string) string {
	flags := "-s -w"
	for _, in := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=v%s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", in, version, strings.Split(version, ".")[1])
	}
	return flags
}
