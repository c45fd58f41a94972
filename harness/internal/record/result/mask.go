package result

import (
	"regexp"
	"strings"
)

// incidentals are what two messages about one flaw can differ in.
var incidentals = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\b([a-z]+s)(/[\w.:-]*\w){1,2}`), "$1/NAME"},
	{regexp.MustCompile(`\b([a-z.]+[a-z]) \\?"[\w.:-]+\\?"`), `$1 "NAME"`},
	{regexp.MustCompile(`, which does not (name|say|match) .*|, but its outcome must .*| and (once|\d+ times) more`), ""},
	{regexp.MustCompile(`(?s) for \S+ and last said .*`), " and did not say why"},
	{regexp.MustCompile(`[IWEF]\d{4} [\d:.]+ +\d+ `), ""},
	{regexp.MustCompile(`\S*/tardy-\d+`), "DIR"},
	{regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{8,}\b`), "ID"},
	{regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{5,10})+\b`), "-ID"},
	{regexp.MustCompile(`\d+([.:]\d+)*`), "N"},
}

// Mask returns a message without its names, times and numbers. It stands for many messages in a report.
func Mask(message string) string {
	for _, incidental := range incidentals {
		message = incidental.pattern.ReplaceAllString(message, incidental.with)
	}
	return strings.TrimSpace(message)
}

// identifyStored gives an id to each finding that was saved without one. Its words are all there is to go by.
func identifyStored(findings []Finding) {
	for i, finding := range findings {
		if finding.ID == "" {
			findings[i].ID = finding.IDByWords()
		}
	}
}

// IDByWords returns the id that the finding gets if it was saved without one.
func (f Finding) IDByWords() string { return idOf(f.Judge, Mask(f.Message)) }

var override = regexp.MustCompile(`--set (?:'([^=']+)=([^']*)'|([^\s=]+)=(\S*))`)

// overridesIn is all that a trial which was saved without its variables tells of them.
func overridesIn(again string) map[string]string {
	vars := map[string]string{}
	for _, match := range override.FindAllStringSubmatch(again, -1) {
		vars[match[1]+match[3]] = match[2] + match[4]
	}
	return vars
}
