// Package report writes a result for people and for CI, and merges the results of many runs.
package report

import (
	"io"

	"github.com/tardy/tardy/harness/internal/record/result"
)

// Save writes result.json, junit.xml and report.html.
func Save(out *result.Folder, r *result.Result) error {
	err := out.Replace(result.File, r.WriteJSON)
	if err != nil {
		return err
	}
	err = out.Replace(result.JUnitFile, func(w io.Writer) error { return writeJUnit(w, r) })
	if err != nil {
		return err
	}
	return out.Replace(result.PageFile, func(w io.Writer) error { return writePage(w, out, r) })
}

// SaveTrialPage writes the page of one trial into its own folder, which is its Dir.
func SaveTrialPage(t result.Trial) error {
	out, err := result.Open(t.Dir)
	if err != nil {
		return err
	}
	t.Dir = "."
	return out.Replace(result.PageFile, func(w io.Writer) error {
		return writePage(w, out, &result.Result{Format: result.Format, Planned: 1, Trials: []result.Trial{t}})
	})
}
