package images

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Commands returns the names of the Go commands in the folder of an image that has several, and nothing for any other.
func Commands(p *plan.Plan, mapped scenario.Image) []string {
	if mapped.Go == "" || mayBeCommand(p.Absolute(mapped.Go)) {
		return nil
	}
	var names []string
	entries, _ := os.ReadDir(p.Absolute(mapped.Go)) // CheckGo tells of a folder that cannot be read
	for _, entry := range entries {
		found, _ := build.ImportDir(filepath.Join(p.Absolute(mapped.Go), entry.Name()), 0)
		if found.IsCommand() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// mayBeCommand allows for build tags in GOFLAGS, which may bring in files that are left out here.
func mayBeCommand(folder string) bool {
	found, _ := build.ImportDir(folder, 0)
	return found.IsCommand() || len(found.IgnoredGoFiles) > 0
}

// Each returns an image with several commands as one image for each, and any other as it is.
func Each(p *plan.Plan, mapped scenario.Image) []scenario.Image {
	var each []scenario.Image
	for _, name := range Commands(p, mapped) {
		each = append(each, scenario.Image{Go: filepath.Join(mapped.Go, name), Files: mapped.Files})
	}
	if len(each) == 0 {
		return []scenario.Image{mapped}
	}
	return each
}

// InContainer returns what runs in a container with that image and command. Of several Go commands it is the one that
// the container names, or else a tool of this machine.
func InContainer(p *plan.Plan, image string, command []string) scenario.Image {
	mapped := p.Images[Match(p.Images, image)]
	names := Commands(p, mapped)
	switch {
	case len(names) == 0:
		return mapped
	case len(command) > 0 && slices.Contains(names, path.Base(command[0])):
		return scenario.Image{Go: filepath.Join(mapped.Go, path.Base(command[0])), Files: mapped.Files}
	}
	return scenario.Image{Host: true, Files: mapped.Files}
}
