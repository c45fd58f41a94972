package harness

import (
	"cmp"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
)

// ReportOptions say what to merge.
type ReportOptions struct {
	// Dirs are searched, with their subfolders, for results.
	Dirs []string
	// Rejudge has this release's judges read the saved traces, in place of the verdicts that were saved.
	Rejudge bool
	// Out is the folder for the merge. The default is tardy-report.
	Out string
}

// Report merges shards and nights into one result, whose Report groups the failures and lists what is missing.
func Report(options ReportOptions) (*Result, error) {
	options.Out = cmp.Or(options.Out, DefaultReportOut)
	earlier, err := result.Read(filepath.Join(options.Out, result.File))
	if err == nil && earlier.Run != nil {
		return nil, input.Errorf("--out: %s holds a run, whose summary would be overwritten; pick another folder", options.Out)
	}
	merged, err := report.Merge(options.Dirs, options.Out, options.Rejudge)
	if err != nil {
		return nil, err
	}
	out, err := result.Open(options.Out)
	if err != nil {
		return nil, err
	}
	return merged, report.Save(out, merged)
}
