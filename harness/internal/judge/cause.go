package judge

import (
	"regexp"
	"slices"
	"strings"
)

// incidentals are what two findings with one cause can differ in.
var incidentals = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`, which does not (name|say|match) .*|, but its outcome must .*| and (once|\d+ times) more`), ""},
	{regexp.MustCompile(`(?s) for \S+ and last said .*`), " and did not say why"},
	{regexp.MustCompile(`[IWEF]\d{4} [\d:.]+ +\d+ `), ""},
	{regexp.MustCompile(`\S*/tardy-\d+`), "DIR"},
	{regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{8,}\b`), "ID"},
	{regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{5,10})+\b`), "-ID"},
	{regexp.MustCompile(`\d+([.:]\d+)*`), "N"},
}

// Signature is the message without its times, ids and numbers, and without the name of the fault that brought it out.
func Signature(message string) string {
	for _, incidental := range incidentals {
		message = incidental.pattern.ReplaceAllString(message, incidental.with)
	}
	return strings.TrimSpace(message)
}

// Cause is the signatures of a trial's findings.
type Cause []string

// CauseOf returns the cause of the findings.
func CauseOf(findings []Finding) Cause {
	var cause Cause
	for _, finding := range findings {
		cause = append(cause, Signature(finding.Message))
	}
	slices.Sort(cause)
	return slices.Compact(cause)
}

// Within reports whether there is a cause, and the other has all of it.
func (c Cause) Within(other Cause) bool {
	return len(c) > 0 && !slices.ContainsFunc(c, func(signature string) bool { return !slices.Contains(other, signature) })
}

// Same reports whether the two are one flaw, of which one shows more than the other at most.
func (c Cause) Same(other Cause) bool { return c.Within(other) || other.Within(c) }

// names are the ways in which a finding names an object: resource/namespace/name, or as the server does.
var names = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\b([a-z]+s)(/[\w.:-]*\w){1,2}`), "$1/NAME"},
	{regexp.MustCompile(`\b([a-z.]+[a-z]) \\?"[\w.:-]+\\?"`), `$1 "NAME"`},
}

// Nameless returns the findings without the names of objects, so that one flaw is the same whichever object it hit.
func Nameless(findings []Finding) []Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		for _, name := range names {
			findings[i].Message = name.pattern.ReplaceAllString(findings[i].Message, name.with)
		}
	}
	return findings
}
