// Package testlog reads what go test, Ginkgo and Chainsaw print. No verdict rests on it: a test's exit status says whether it
// failed, and its output only where.
package testlog

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Assertion is the one on which a test failed.
type Assertion struct {
	// Line is the index of the line that was printed at the moment of the failure, before the test cleaned up.
	Line int
	// Place is a file and a line, or Chainsaw's step. Words are what it said.
	Place, Words string
	// SuiteNode is Ginkgo's, such as BeforeSuite, if the failure is in one that all the specs share.
	SuiteNode string
}

var (
	colour         = regexp.MustCompile(`\x1b\[[0-9;]*m|\x08`)
	ginkgoFailure  = regexp.MustCompile(`^\s*\[(?:FAILED|TIMEDOUT|PANICKED)\] in \[(.+?)\] - (.+:\d+) @ `)
	ginkgoWords    = regexp.MustCompile(`^\s*\[(?:FAILED|TIMEDOUT|PANICKED)\] (.+)`)
	chainsawError  = regexp.MustCompile(`\| ([^|]+?) +\| ([A-Z]+) +\| ERROR +\| ?(.*)`)
	chainsawDetail = regexp.MustCompile(`^\s*\* (.+)`)
	goMessage      = regexp.MustCompile(`^\s+(\S+\.go:\d+): ?(.*)`)
	goFailure      = regexp.MustCompile(`^\s*--- FAIL: `)
	nothingRan     = regexp.MustCompile(`^(--- SKIP: |testing: warning: no tests to run|SUCCESS!.* -- 0 Passed|- Passed +tests 0$)`)
)

func plain(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = colour.ReplaceAllString(line, "")
	}
	return lines
}

// Failure returns the assertion that failed, if the output is of a kind that shows it.
func Failure(output []string) (Assertion, bool) {
	lines := plain(output)
	for i, line := range lines {
		match := ginkgoFailure.FindStringSubmatch(line)
		if match != nil {
			found := Assertion{Line: i, Place: path.Base(match[2]), Words: first(lines[i:], ginkgoWords, ginkgoFailure)}
			if strings.HasSuffix(match[1], "Suite") {
				found.SuiteNode = match[1]
			}
			return found, true
		}
		match = chainsawError.FindStringSubmatch(line)
		if match != nil {
			words := []string{strings.ToLower(match[2]), match[3], chainsawWords(lines, i)}
			return Assertion{Line: i, Place: "the step " + match[1], Words: strings.Join(strings.Fields(strings.Join(words, " ")), " ")}, true
		}
	}
	// Go prints t.Log just as it does t.Fatal, and says only at the test's end that it has failed.
	for i, line := range slices.Backward(lines[:max(0, slices.IndexFunc(lines, goFailure.MatchString))]) {
		match := goMessage.FindStringSubmatch(line)
		if match != nil {
			return Assertion{Line: i, Place: path.Base(match[1]), Words: match[2]}, true
		}
	}
	return Assertion{}, false
}

// chainsawWords returns what goes with the error at an index: the last thing that a script complained of just before, or else the
// first field that differs, or the error itself.
func chainsawWords(lines []string, index int) string {
	for _, line := range slices.Backward(lines[:index]) {
		if strings.TrimSpace(line) == "=== STDERR" {
			return lines[index-1]
		} else if goMessage.MatchString(line) {
			break
		}
	}
	block := lines[index+1:]
	end := slices.IndexFunc(block, goMessage.MatchString)
	if end >= 0 {
		block = block[:end]
	}
	return cmp.Or(first(block, chainsawDetail, chainsawError), strings.Join(block[min(1, len(block)):min(2, len(block))], ""))
}

// first returns the wanted pattern's group in the first line that matches it and not the other.
func first(lines []string, wanted, other *regexp.Regexp) string {
	for _, line := range lines {
		match := wanted.FindStringSubmatch(line)
		if match != nil && !other.MatchString(line) {
			return match[1]
		}
	}
	return ""
}

// Skipped reports whether a run of one test has skipped it.
func Skipped(output []string) bool { return slices.ContainsFunc(plain(output), nothingRan.MatchString) }
