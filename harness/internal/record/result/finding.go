package result

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Finding is one thing that a judge holds against the programs.
type Finding struct {
	// ID is the same for the same flaw in every trial, whatever the seed, the times and the program's words.
	// It is made of the fields from `judge` to `cause`.
	ID string `json:"id"`
	// Judge is the name of the one that found it.
	Judge string `json:"judge"`
	// Rule is which of the judge's rules was broken.
	Rule string `json:"rule,omitempty"`
	// Program is the one that it is about, if any.
	Program string `json:"program,omitempty"`
	// Object, and Field within it, are what ended up wrong. For a check, `field` is its condition or its expression,
	// and for a panic the function in which that happened.
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
	// Cause is what a fault kept from the programs, if the trace shows that.
	Cause string `json:"cause,omitempty"`
	// Message is for people. Nothing depends on its words.
	Message string `json:"message"`
	// KnownFrom is the file that has it already, of those that the user gave as known.
	KnownFrom string `json:"knownFrom,omitempty"`
}

// WithID returns the finding with the ID that its fields give.
func (f Finding) WithID() Finding {
	f.ID = idOf(f.Judge, f.Rule, f.Program, f.Object, f.Field, f.Cause)
	return f
}

// Has reports whether a stored id is the finding's. A panic's may leave out the function, and then stands for any.
func (f Finding) Has(id string) bool {
	return id == f.ID || f.Rule == "panic" && id == idOf(f.Judge, f.Rule, f.Program, f.Object, "", f.Cause)
}

func idOf(judge string, fields ...string) string {
	digest := sha256.Sum256([]byte(strings.Join(fields, "\x00")))
	return fmt.Sprintf("%s-%x", judge, digest[:4])
}

// IDs returns those of the findings, sorted and each once.
func IDs(findings []Finding) []string {
	var ids []string
	for _, finding := range findings {
		ids = append(ids, finding.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Among returns those of the ids that the trial has a finding with.
func (t Trial) Among(ids []string) []string {
	own := IDs(t.Findings)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(own, id) })
}

// Shows reports whether the trial has a finding with each of the ids.
func (t Trial) Shows(ids []string) bool { return len(t.Among(ids)) == len(ids) }

// String returns the message and the id, and says where the finding is known from.
func (f Finding) String() string {
	if f.KnownFrom != "" {
		return fmt.Sprintf("%s  [%s, known from %s]", f.Message, f.ID, f.KnownFrom)
	}
	return fmt.Sprintf("%s  [%s]", f.Message, f.ID)
}

// Unconfirmed returns the reason that stands for the finding in a trial of explore's, until another run has shown it.
func (f Finding) Unconfirmed() string { return "not confirmed: " + f.Judge + ": " + f.Message }

// IsUnconfirmedBy reports whether one of a trial's reasons stands for the finding.
func (f Finding) IsUnconfirmedBy(reasons []string) bool {
	return slices.ContainsFunc(reasons, func(reason string) bool {
		return strings.HasPrefix(reason, "not confirmed") && strings.HasSuffix(reason, ": "+f.Judge+": "+f.Message)
	})
}

// Condensed returns the findings for people to read, with one for all the fields in which an object differs.
func Condensed(findings []Finding) []Finding {
	var shown []Finding
	more := map[int]int{}
	for _, f := range findings {
		i := slices.IndexFunc(shown, func(first Finding) bool {
			return f.Rule == "differs" && first.Rule == f.Rule && first.Object == f.Object && first.KnownFrom == f.KnownFrom
		})
		if i < 0 {
			shown = append(shown, f)
		} else {
			more[i]++
		}
	}
	for i, count := range more {
		shown[i].Message += "; and " + Counted(count, "more field")
	}
	return shown
}
