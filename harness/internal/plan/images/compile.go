package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// CheckGo says why a folder cannot be built as a Go command, as far as that shows without building it.
func CheckGo(p *plan.Plan, folder string) error {
	shown := p.Path(folder)
	info, err := os.Stat(shown)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %s (go: takes a folder, relative to the scenario file)", shown, input.Reason(err))
	case !info.IsDir():
		return fmt.Errorf("%s is a file; go: takes the command's folder", shown)
	}
	// Any other error is left to the compiler.
	if !mayBeCommand(shown) && len(Commands(p, scenario.Image{Go: folder})) == 0 {
		return fmt.Errorf("%s has no Go package main; give the folder of the command, or the one just above several", shown)
	}
	_, err = exec.LookPath("go")
	if err != nil {
		return errors.New("go is not on PATH; install it, or give an executable that was built elsewhere")
	}
	return nil
}

// compiledPath returns where in the cache a Go command's executable is kept. It stays the same, so that go build finds
// the last one there, and links a new one only after a change.
func compiledPath(folder string) (string, error) {
	cache, err := assets.CacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(cache, fmt.Sprintf("build-%.8x", sha256.Sum256([]byte(folder))), filepath.Base(folder)))
}

// Compile brings the executables of the plan's Go commands up to date, each once for all the store's trials.
func (s *Store) Compile(ctx context.Context, p *plan.Plan, onBuild func(folder string)) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	for _, key := range slices.Sorted(maps.Keys(p.Images)) {
		for _, one := range Each(p, p.Images[key]) {
			if one.Go == "" || slices.Contains(s.compiled, p.Absolute(one.Go)) {
				continue
			}
			onBuild(p.Path(one.Go))
			output, err := compile(ctx, p.Absolute(one.Go))
			_, hasFailed := errors.AsType[*exec.ExitError](err)
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case hasFailed:
				return p.Errorf("images."+key, "go build fails in %s:\n%s", p.Path(one.Go), strings.TrimSpace(string(output)))
			case err != nil:
				return fmt.Errorf("building %s: %w", p.Path(one.Go), err)
			}
			s.compiled = append(s.compiled, p.Absolute(one.Go))
		}
	}
	return nil
}

func compile(ctx context.Context, folder string) (output []byte, err error) {
	executable, err := compiledPath(folder)
	if err != nil {
		return nil, err
	}
	unlock, err := assets.Lock(ctx, filepath.Dir(executable), func() {})
	if err != nil {
		return nil, err
	}
	defer unlock()
	// With a stamp of the repository's state, every commit would count as a change.
	command := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", executable, ".")
	command.Dir = folder
	command.Env = append(command.Environ(), "GOOS=linux", "GOARCH="+runtime.GOARCH)
	command.WaitDelay = time.Second // a compiler that it has started may hold the output open
	return command.CombinedOutput()
}
