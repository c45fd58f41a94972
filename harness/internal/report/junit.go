package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/record/result"
)

type junitSuite struct {
	XMLName  xml.Name
	Name     string        `xml:"name,attr"`
	Tests    int           `xml:"tests,attr"`
	Failures int           `xml:"failures,attr"`
	Errors   int           `xml:"errors,attr"`
	Skipped  int           `xml:"skipped,attr"`
	Time     float64       `xml:"time,attr"`
	Suites   []*junitSuite `xml:"testsuite"`
	Cases    []junitCase   `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (s *junitSuite) count(c junitCase) {
	s.Tests++
	s.Time = math.Round(1000*(s.Time+c.Time)) / 1000
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// writeJUnit has a suite for each scenario. What did not run is an error, so that no reader takes it for a pass.
func writeJUnit(w io.Writer, r *result.Result) error {
	all := &junitSuite{XMLName: xml.Name{Local: "testsuites"}, Name: "tardy"}
	suites := map[string]*junitSuite{}
	names := map[string]int{}
	add := func(c junitCase) {
		// Some readers keep only the first test of a name.
		names[c.Name]++
		if names[c.Name] > 1 {
			c.Name += fmt.Sprintf(" #%d", names[c.Name])
		}
		if suites[c.Class] == nil {
			suites[c.Class] = &junitSuite{Name: c.Class}
			all.Suites = append(all.Suites, suites[c.Class])
		}
		suites[c.Class].Cases = append(suites[c.Class].Cases, c)
		suites[c.Class].count(c)
		all.count(c)
	}
	for _, t := range r.Trials {
		add(caseOf(withCause(t, r.Exploration)))
	}
	for _, gap := range gaps(r) {
		add(junitCase{Name: gap, Class: "tardy", Error: &junitProblem{Message: gap, Type: "missing"}})
	}
	for i := 0; r.Exploration != nil && r.Verdict() == result.Inconclusive && i < len(r.Exploration.Doubts); i++ {
		add(junitCase{Name: "not settled", Class: "tardy", Error: &junitProblem{Message: r.Exploration.Doubts[i], Type: string(result.Inconclusive)}})
	}
	_, err := io.WriteString(w, xml.Header+result.Mark+"\n")
	if err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(all)
}

// withCause gives one of explore's plans the departure of the flaw that it shows, since a flaw has no test case of its own.
func withCause(t result.Trial, e *result.Exploration) result.Trial {
	for _, flaw := range e.AllFlaws() {
		if t.Departure == nil && len(t.Among(flaw.IDs)) > 0 && slices.Equal(t.Under, flaw.Trial.Under) && flaw.Trial.Departure != nil {
			t.Departure = flaw.Trial.Departure
			t.Notes = append(slices.Clip(t.Notes), "the difference from a clean run is that of the smallest trial with this flaw, "+flaw.Trial.Dir)
		}
	}
	return t
}

// gaps says what the result lacks.
func gaps(r *result.Result) []string {
	if r.Report != nil {
		return r.Report.Missing
	}
	hasError := slices.ContainsFunc(r.Trials, func(t result.Trial) bool { return t.Verdict == result.Error })
	left := r.Planned - len(r.Trials)
	switch {
	case r.Run == nil || r.Run.Finished && left <= 0:
		return nil
	case r.Exploration != nil || r.Planned == 0:
		return []string{"the exploration was cut short after " + result.Counted(len(r.Trials), "plan")}
	case left > 0 && hasError:
		return []string{"the run stopped at an error, with " + result.Counted(left, "trial") + " not run"}
	case left > 0:
		return []string{fmt.Sprintf("the run did not finish: %d of %s ran", len(r.Trials), result.Counted(r.Planned, "trial"))}
	case hasError:
		return nil
	}
	return []string{"every trial ran, but the run was interrupted or failed at its end"}
}

func nameOf(t result.Trial) string {
	variant := strings.Fields(t.Cluster + " " + t.Kubernetes + " " + t.Variables())
	if len(variant) == 0 {
		return t.Title()
	}
	return fmt.Sprintf("%s [%s]", t.Title(), strings.Join(variant, " "))
}

func caseOf(t result.Trial) junitCase {
	c := junitCase{Name: nameOf(t), Class: t.Scenario, File: t.File, Line: t.Line, Time: float64(t.DurationMs) / 1000, Output: strings.Join(t.Notes, "\n")}
	for _, warning := range result.Condensed(t.Warnings) {
		c.Output = strings.TrimPrefix(c.Output+"\nwarning: "+warning.String(), "\n")
	}
	problem := &junitProblem{Message: strings.Join(t.Reasons, "; "), Type: string(t.Verdict), Text: t.Story()}
	if len(t.Findings) > 0 {
		problem.Message = t.Findings[0].Message
		problem.Type = t.Findings[0].Judge
	}
	switch {
	case t.IsKnown():
		c.Skipped = &junitProblem{Message: "known failure: " + t.Findings[0].String(), Text: t.Story()}
	case t.Verdict == result.Pass:
	case t.Verdict == result.Fail:
		c.Failure = problem
	case t.Counts():
		c.Error = problem
	default:
		c.Skipped = &junitProblem{Message: problem.Message}
	}
	return c
}
