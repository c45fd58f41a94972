package images

import (
	"os"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Extras returns what the image of a local build has besides its executable.
func Extras(p *plan.Plan, mapped scenario.Image) image.Extras {
	extras := image.Extras{Files: map[string]string{}}
	for inImage, path := range mapped.Files {
		extras.Files[filepath.Clean(inImage)] = p.Absolute(path)
	}
	data := filepath.Join(p.Absolute(mapped.Go), "kodata")
	info, err := os.Stat(data)
	if mapped.Go != "" && err == nil && info.IsDir() {
		extras.Files[data] = data // it keeps its path, since it often holds links to the rest of the repository
		extras.Env = []string{"KO_DATA_PATH=" + data}
	}
	return extras
}
