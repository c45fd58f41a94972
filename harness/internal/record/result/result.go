// Package result is what came of a run, and the folder that it is saved in.
package result

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// Format is the version of result.json.
const Format = 1

// Verdict is what came of a trial.
type Verdict string

// The verdicts.
const (
	// Pass means that every fault fired and no judge found anything.
	Pass Verdict = "pass"
	// Fail means that a judge found something.
	Fail Verdict = "fail"
	// Inconclusive means that the trial proves nothing: a fault never fired, or it ran out of time or of CPU.
	Inconclusive Verdict = "inconclusive"
	// Error means that the trial could not be carried out.
	Error Verdict = "error"
)

// Result is a run, as result.json has it.
type Result struct {
	// Format is the version of this format, which is 1.
	Format int `json:"format"`
	// Planned is how many trials the run was to have. With fewer in `trials`, it was cut short.
	Planned int `json:"planned"`
	// Trials holds those that have ended.
	Trials []Trial `json:"trials"`
	// Warnings are about things in the scenarios that are allowed, and probably not meant.
	Warnings []string `json:"warnings,omitempty"`
	// Known holds the findings that the user gave as known.
	Known []KnownFinding `json:"known,omitempty"`
	// Run is set unless this is a merge of several.
	Run *Run `json:"run,omitempty"`
	// Exploration, Replay, Shrunk and Report are set by the commands explore, replay, shrink and report.
	Exploration *Exploration `json:"exploration,omitempty"`
	Replay      *Replay      `json:"replay,omitempty"`
	Shrunk      *Flaw        `json:"shrunk,omitempty"`
	Report      *Report      `json:"report,omitempty"`
}

// Run tells one run from another, and which belong together.
type Run struct {
	// ID is new for each run, and Started is when it began.
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Batch is the same for runs of the same scenarios, variables and number of seeds. With Seed it is shared by shards.
	Batch string `json:"batch,omitempty"`
	Seed  int64  `json:"seed"`
	// Shard is I/N, for a shard.
	Shard string `json:"shard,omitempty"`
	// Tardy is its version. Commit is that of the scenarios' repository, and Modified says that files differed from it.
	Tardy    string `json:"tardy,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Modified bool   `json:"modified,omitempty"`
	// Finished is false if the run was killed or is still going.
	Finished bool `json:"finished"`
}

// Replay says how often a trial's findings, or if it had none its verdict, came back.
type Replay struct {
	Of       Trial `json:"of"`
	CameBack int   `json:"cameBack"`
}

// Trial is one scenario run with one seed.
type Trial struct {
	// Scenario and Seed say which trial it is.
	Scenario string `json:"scenario"`
	Seed     int64  `json:"seed"`
	// Verdict is `pass`, `fail`, `inconclusive` or `error`.
	Verdict Verdict `json:"verdict"`
	// DurationMs is how long it took in real time.
	DurationMs int64 `json:"durationMs"`
	// ClockMs is how long it took on the skipping clock, if it ran on that.
	ClockMs int64 `json:"clockMs,omitempty"`
	// Started is when it began.
	Started time.Time `json:"started,omitzero"`
	// File, from the repository's root, and Line are where the scenario is written.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Vars, Cluster and Kubernetes tell it from other trials of its scenario and seed.
	Vars       map[string]string `json:"vars,omitempty"`
	Cluster    string            `json:"cluster,omitempty"`
	Kubernetes string            `json:"kubernetes,omitempty"`
	// Run is the ID of its run, in a merge of several.
	Run string `json:"run,omitempty"`
	// Faults describes those that explore chose.
	Faults string `json:"faults,omitempty"`
	// Under holds the family and the dependency of each of those, such as "absence configmaps/demo/ca".
	Under []string `json:"under,omitempty"`
	// Dir is the trial's folder, relative to the results' folder.
	Dir string `json:"dir"`
	// Findings are what the judges hold against the programs.
	Findings []Finding `json:"findings"`
	// Warnings are true, and probably harmless. With --strict they are findings.
	Warnings []Finding `json:"warnings,omitempty"`
	// Excused says that a gate did not succeed, and was right not to.
	Excused bool `json:"excused,omitempty"`
	// Known says which entries of its knownFailure showed, and which did not.
	Known *Known `json:"known,omitempty"`
	// Reasons explain a verdict that the findings do not.
	Reasons []string `json:"reasons,omitempty"`
	// Doubts are what would have made the trial inconclusive, had no judge other than converges found something.
	Doubts []string `json:"doubts,omitempty"`
	// Starved says that the machine was too busy for a limit to mean anything.
	Starved bool `json:"starved,omitempty"`
	// Rules names those of the judges that excused something, or cast doubt on the trial.
	Rules []string `json:"rules,omitempty"`
	// Notes are things worth knowing that are no finding, such as an expected restart.
	Notes []string `json:"notes,omitempty"`
	// Timeline holds its main events in words, counted from the end of the setup.
	Timeline []Moment `json:"timeline,omitempty"`
	// Departure is set for a failure, if a clean run shows where a program behaved otherwise.
	Departure *Departure `json:"departure,omitempty"`
	// Explained holds what programs said of the faults, and Restarts each exit of an operator.
	Explained []Explanation `json:"explained,omitempty"`
	Restarts  []Restart     `json:"restarts,omitempty"`
	// Again is the shell command that runs this trial again, in any checkout of the repository.
	Again string `json:"again"`
}

// Explanation is a program's first message that names a fault and says that something is wrong.
type Explanation struct {
	Program string `json:"program"`
	Fault   string `json:"fault"`
	Message string `json:"message"`
}

// Restart is an operator's exit. Expected says why that was to be expected, if it was.
type Restart struct {
	Program  string `json:"program"`
	Expected string `json:"expected,omitempty"`
}

// Moment is a line of a trial's timeline, which counts from the end of the setup.
type Moment struct {
	AtMs int64  `json:"atMs"`
	Text string `json:"text"`
}

// Title is the trial's scenario, and its seed or the faults that explore chose.
func (t Trial) Title() string {
	if t.Faults != "" {
		return t.Scenario + ": " + t.Faults
	}
	return fmt.Sprintf("%s seed %d", t.Scenario, t.Seed)
}

// Variables returns its variables in order, such as "build=flawed port=80".
func (t Trial) Variables() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(t.Vars)) {
		words = append(words, name+"="+t.Vars[name])
	}
	return strings.Join(words, " ")
}

// Story is the timeline, the findings and the line that runs it again, as plain text.
func (t Trial) Story() string {
	var lines []string
	for _, moment := range t.Timeline {
		lines = append(lines, moment.When()+"  "+moment.Text)
	}
	for _, finding := range Condensed(t.Findings) {
		lines = append(lines, finding.Judge+"  "+finding.String())
	}
	for _, line := range t.Departure.Lines() {
		lines = append(lines, line.Label+" "+line.Text)
	}
	for _, warning := range Condensed(t.Warnings) {
		lines = append(lines, "warning: "+warning.String())
	}
	for _, reason := range t.Reasons {
		lines = append(lines, "why: "+reason)
	}
	for _, doubt := range t.Doubts {
		lines = append(lines, "besides: "+doubt)
	}
	for _, note := range t.Notes {
		lines = append(lines, "note: "+note)
	}
	if t.Again != "" {
		lines = append(lines, "again: "+t.Again)
	}
	return strings.Join(lines, "\n")
}

// Counts reports whether the trial bears on its run's verdict. Explore expects some of its plans never to fire, and a
// failure does not count if the user gave all its findings as known.
func (t Trial) Counts() bool {
	if t.Verdict == Fail {
		return !t.IsKnown()
	}
	return t.Faults == "" || t.Verdict != Inconclusive
}

// Verdict returns the gravest of the trials' verdicts: error, then fail, then inconclusive.
// A run that was cut short, an exploration with a doubt or a failure that is not settled, and a merge with something missing, are
// inconclusive at best.
func (r *Result) Verdict() Verdict {
	for _, verdict := range []Verdict{Error, Fail, Inconclusive} {
		if slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Verdict == verdict && t.Counts() }) {
			return verdict
		}
		if verdict == Fail && len(r.Exploration.NewFlaws()) > 0 {
			return Fail
		}
	}
	e := r.Exploration
	unfinished := e != nil && (len(r.Trials)+e.Pools == 0 && len(e.Untried) > 0 || len(e.Unconfirmed)+len(e.Doubts) > 0)
	if unfinished || r.Run != nil && !r.Run.Finished || r.Report != nil && len(r.Report.Missing) > 0 {
		return Inconclusive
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
