package session

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run/known"
)

// DefaultReportOut is the folder for a merge when none is given.
const DefaultReportOut = "tardy-report"

// ReportOptions say what to merge.
type ReportOptions struct {
	// Dirs are searched, with their subfolders, for results.
	Dirs []string
	// Rejudge has this release's judges read the saved traces, in place of the verdicts that were saved.
	Rejudge bool
	// Known holds files and folders of scenarios with a knownFailure, and of earlier results. Their findings are listed
	// as known, and do not make the merge fail.
	Known []string
	// Out is the folder for the merge. The default is tardy-report.
	Out string
}

// Report merges shards and nights into one result, whose Report groups the failures and lists what is missing.
func Report(options ReportOptions) (*result.Result, error) {
	options.Out = cmp.Or(options.Out, DefaultReportOut)
	earlier, err := result.Read(filepath.Join(options.Out, result.File))
	if err == nil && earlier.Run != nil {
		return nil, input.Errorf("--out: %s holds a run, whose summary would be overwritten; pick another folder", options.Out)
	}
	knownSet, err := known.Read(options.Known, append(slices.Clone(options.Dirs), options.Out)...)
	if err != nil {
		return nil, err
	}
	merging := report.Options{Dirs: options.Dirs, Out: options.Out, Rejudge: options.Rejudge}
	if len(options.Known) > 0 {
		merging.Mark = func(r *result.Result) { knownSet.Mark(r, "") }
	}
	merged, err := report.Merge(merging)
	if err != nil {
		return nil, err
	}
	out, err := result.Open(options.Out)
	if err != nil {
		return nil, err
	}
	return merged, report.Save(out, merged)
}
