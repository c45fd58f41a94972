package harness

import (
	"encoding/json"
	"io"
	"slices"
)

// resultFormat is the version of result.json.
const resultFormat = 1

// Verdict is what came of a trial.
type Verdict string

// The verdicts.
const (
	// Pass means that every fault fired and no judge found anything.
	Pass Verdict = "pass"
	// Fail means that a judge found something.
	Fail Verdict = "fail"
	// Inconclusive means that a fault never fired, or the trial ran out of time.
	Inconclusive Verdict = "inconclusive"
	// Error means that the trial could not be carried out.
	Error Verdict = "error"
)

// Result is a run, as result.json has it.
type Result struct {
	Format int `json:"format"`
	// Planned is how many trials the run was to have. With fewer in Trials, it was cut short.
	Planned int     `json:"planned"`
	Trials  []Trial `json:"trials"`
}

// Trial is one scenario run with one seed.
type Trial struct {
	Scenario   string  `json:"scenario"`
	Seed       int64   `json:"seed"`
	Verdict    Verdict `json:"verdict"`
	DurationMs int64   `json:"durationMs"`
	// Dir is the trial's folder, relative to the results' folder.
	Dir      string    `json:"dir"`
	Findings []Finding `json:"findings"`
	// Reasons explain a verdict that the findings do not.
	Reasons []string `json:"reasons,omitempty"`
	// Notes are things worth knowing that are no finding, such as an expected restart.
	Notes    []string `json:"notes,omitempty"`
	Timeline []Moment `json:"timeline,omitempty"`
	// Again is the shell command that runs this trial again, from the same folder.
	Again string `json:"again"`
}

// Finding is one thing that a judge holds against the programs.
type Finding struct {
	Judge   string `json:"judge"`
	Message string `json:"message"`
}

// Moment is a line of a trial's timeline, which counts from the end of the setup.
type Moment struct {
	AtMs int64  `json:"atMs"`
	Text string `json:"text"`
}

// Verdict returns the gravest of the trials' verdicts: error, then fail, then inconclusive.
func (r *Result) Verdict() Verdict {
	for _, verdict := range []Verdict{Error, Fail, Inconclusive} {
		if slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Verdict == verdict }) {
			return verdict
		}
	}
	return Pass
}

// WriteJSON writes the result as result.json has it.
func (r *Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
