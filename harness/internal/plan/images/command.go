package images

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	imagev1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// UsualPath is what container runtimes set for an image that has no PATH.
const UsualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// UsualUser is the uid of the non-root user in the common base images of operators.
const UsualUser = 65532

// MachineHas reports whether this machine has a command that a container with that PATH would find.
func MachineHas(path, name string) bool {
	if strings.Contains(name, "/") && !slices.Contains(filepath.SplitList(path+":"+UsualPath), filepath.Dir(name)) {
		return false
	}
	_, err := process.Find(name, "/", path)
	return err == nil
}

// Build returns a local build's executable and leading arguments, with absolute paths for those that are files. It
// returns nothing for an image that is no local build.
func Build(p *plan.Plan, mapped scenario.Image) ([]string, error) {
	run := mapped.Run
	if mapped.Go != "" {
		executable, err := compiledPath(p.Absolute(mapped.Go))
		return []string{executable}, err
	} else if len(run) == 0 {
		return nil, nil
	}
	executable, err := process.Find(run[0], p.Folder, os.Getenv("PATH"))
	if err != nil {
		return nil, err
	}
	words := []string{executable}
	for _, word := range run[1:] {
		_, err := os.Stat(p.Absolute(word))
		if err == nil && word != "" {
			word = p.Absolute(word)
		}
		words = append(words, word)
	}
	return words, nil
}

// ImageCommand returns what a container runs in an image: its command replaces the entrypoint and the image's own
// arguments, and its args replace only those.
func ImageCommand(config imagev1.Config, command, args []string) []string {
	switch {
	case len(command) > 0:
		return slices.Concat(command, args)
	case len(args) > 0:
		return slices.Concat(config.Entrypoint, args)
	}
	return slices.Concat(config.Entrypoint, config.Cmd)
}

// BuildCommand returns what a container runs with a local build. That takes the place of the entrypoint, or of a
// command which the machine lacks. It also replaces a command of its own name, which may be an older build.
func BuildCommand(build, command, args []string, machineHas func(string) bool) []string {
	switch {
	case len(command) == 0:
		return slices.Concat(build, args)
	case machineHas(command[0]) && (len(build) > 1 || filepath.Base(command[0]) != filepath.Base(build[0])):
		return slices.Concat(command, args)
	}
	return slices.Concat(build, command[1:], args)
}

// HandlerCommand returns what a probe or a hook runs with a local build, which takes the place of the container's own
// executable there too.
func HandlerCommand(build, containerCommand, command []string, machineHas func(string) bool) []string {
	isOwn := filepath.Base(command[0]) == filepath.Base(build[0]) || len(containerCommand) > 0 && command[0] == containerCommand[0]
	if !isOwn || machineHas(command[0]) {
		return command
	}
	return slices.Concat(build, command[1:])
}
