package result

import (
	"fmt"
	"strings"
)

// Departure is how a program behaved otherwise in a failing trial than in a clean run.
type Departure struct {
	Program string `json:"program"`
	// Clean is the folder of the run without faults, relative to the results' folder.
	Clean string `json:"clean"`
	// At is the first thing that went otherwise for the program.
	At Act `json:"at"`
	// Missing holds what it did from then on only in the clean run.
	Missing []Act `json:"missing,omitempty"`
	// Extra holds what it did only here.
	Extra []Act `json:"extra,omitempty"`
	// Log holds its own lines around that moment, in order.
	Log []LogLine `json:"log,omitempty"`
	// Unlogged is what the clean run logs beside the first of `missing`, if the program never logs that here.
	Unlogged *LogLine `json:"unlogged,omitempty"`
	// Advice is the usual fix, if the pattern is a known one.
	Advice string `json:"advice,omitempty"`
	// Rows are the two runs side by side, from a little before the departure.
	Rows []Row `json:"rows,omitempty"`
}

// Act is something that a program did or that happened to it, such as a request with its reply.
type Act struct {
	// Seq is that of its event in its own run's trace, and AtMs counts from the end of that run's setup.
	Seq  int64  `json:"seq"`
	AtMs int64  `json:"atMs"`
	Text string `json:"text"`
	// Times is set if it came more than once.
	Times int `json:"times,omitempty"`
}

// LogLine is a message of the program's, without its time and other fields that say nothing of the cause.
type LogLine struct {
	Act
	// Source is the file and the line that it names, such as "controller/secret.go:112".
	Source string `json:"source,omitempty"`
	// Usual says that the program logs the same in a clean run.
	Usual bool `json:"usual,omitempty"`
	// Telling marks the few lines that say most, which are those that the terminal shows.
	Telling bool `json:"telling,omitempty"`
}

// Row is a line of the two runs side by side. A side is nil if that run has nothing like the other's.
type Row struct {
	Here  *Act `json:"here,omitempty"`
	Clean *Act `json:"clean,omitempty"`
	// Kind is "step" or "fault" for what Tardy did, and empty for what the program did.
	Kind string `json:"kind,omitempty"`
	// Differs marks what only one side does. It is not set for what also differs between clean runs.
	Differs bool `json:"differs,omitempty"`
	// Departs marks the row of the departure itself.
	Departs bool `json:"departs,omitempty"`
}

// Labelled is a line for people, such as "log:" and what was logged.
type Labelled struct{ Label, Text string }

// Lines says it in at most eight lines, in the same words wherever a failure is shown.
func (d *Departure) Lines() []Labelled {
	if d == nil {
		return nil
	}
	lines := []Labelled{{"departs:", fmt.Sprintf("at %s, %s: %s", length(d.At.AtMs, 2), d.Program, d.At)}}
	if len(d.Missing) > 0 {
		lines = append(lines, Labelled{"never:", firstFew(d.Missing)})
	}
	if len(d.Extra) > 0 {
		lines = append(lines, Labelled{"only here:", firstFew(d.Extra)})
	}
	for _, line := range d.Log {
		if line.Telling {
			lines = append(lines, Labelled{"logs:", line.String()})
		}
	}
	if d.Unlogged != nil {
		lines = append(lines, Labelled{"never logs:", d.Unlogged.String()})
	}
	if d.Advice != "" {
		lines = append(lines, Labelled{"usual fix:", d.Advice})
	}
	return lines
}

func firstFew(acts []Act) string {
	const most = 3
	var texts []string
	for _, act := range acts[:min(len(acts), most)] {
		texts = append(texts, act.String())
	}
	if len(acts) > most {
		texts = append(texts, "and more")
	}
	return strings.Join(texts, "; ")
}

func (a Act) String() string {
	if a.Times > 1 {
		return fmt.Sprintf("%s (%d times)", a.Text, a.Times)
	}
	return a.Text
}

func (l LogLine) String() string { return strings.TrimPrefix(l.Source+": "+l.Act.String(), ": ") }
