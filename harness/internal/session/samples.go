package session

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/saved"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// Samples returns a plan of each scenario, to tell what they need of a machine. It reads none of the files that they
// name, and leaves any mistake for the command itself to report.
func Samples(options Options) (samples []*plan.Plan) {
	if ReadsPipe(options) {
		return nil
	}
	loading := Loading(options)
	loading.IsPartial = true
	all, _ := load.All(loading)
	for _, loaded := range all {
		samples = append(samples, loaded.Sample)
	}
	return samples
}

// ReadsPipe reports whether a scenario can be read only once, which is then for the command itself to do.
func ReadsPipe(options Options) bool {
	return slices.ContainsFunc(options.Paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir() && !info.Mode().IsRegular()
	})
}

// SavedSamples is Samples for a trial's folder.
func SavedSamples(dir string, options Options) []*plan.Plan {
	dir, err := saved.Find(dir)
	if err != nil {
		return nil
	}
	options.Paths = []string{filepath.Join(dir, plan.FileName)}
	return Samples(options)
}
