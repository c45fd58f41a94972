package testlog_test

import (
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/testlog"
)

func TestFailure(t *testing.T) {
	for name, c := range map[string]struct {
		output string
		want   testlog.Assertion
	}{
		"go test": {"=== RUN   TestA\n    a_test.go:5: waiting\n    a_test.go:9: no pod\n--- FAIL: TestA (1.00s)\n    b_test.go:1: later",
			testlog.Assertion{Line: 2, Place: "a_test.go:9", Words: "no pod"}},
		"Ginkgo": {"  STEP: waiting @ 01/02/27\n  \x1b[38;5;9m[FAILED]\x1b[0m in [It] - /src/a_test.go:62 @ 01/02/27 11:00:00.1\n  [FAILED] in [AfterEach] - /src/a_test.go:9 @ 01/02/27\n  [FAILED] no reload\n--- FAIL: TestA (1s)",
			testlog.Assertion{Line: 1, Place: "a_test.go:62", Words: "no reload"}},
		"Ginkgo's suite": {"  [FAILED] in [BeforeSuite] - /src/suite_test.go:3 @ 01/02/27\n  [FAILED] no chart",
			testlog.Assertion{Place: "suite_test.go:3", Words: "no chart", SuiteNode: "BeforeSuite"}},
		"Chainsaw": {"    sink.go:61: \b\b| 12:00:00 | a | check it | ASSERT    | RUN   | v1/Pod @ n/p\n    sink.go:61: \b\b| 12:00:30 | a | check it | ASSERT    | ERROR | v1/Pod @ n/p\n        * status.phase: Invalid value\n--- FAIL: chainsaw (0s)",
			testlog.Assertion{Line: 1, Place: "the step check it", Words: "assert v1/Pod @ n/p status.phase: Invalid value"}},
		"Chainsaw's script": {"    sink.go:61: | 12:00:00 | a | s | SCRIPT | LOG   |\n        === STDERR\n        no such type\n    sink.go:61: | 12:00:00 | a | s | SCRIPT | ERROR |\n        === ERROR\n        exit status 1",
			testlog.Assertion{Line: 3, Place: "the step s", Words: "script no such type"}},
		"Chainsaw's own error": {"    sink.go:61: | 12:00:00 | a | s | DELETE | ERROR | v1/Pod @ n/p\n        === ERROR\n        deadline exceeded\n    sink.go:61: | later\n        * other",
			testlog.Assertion{Place: "the step s", Words: "delete v1/Pod @ n/p deadline exceeded"}},
		"a log line of a test that passes": {output: "    a_test.go:5: waiting\n--- PASS: TestA (1.00s)"},
		"a script":                         {output: "error: timed out waiting for the condition"},
	} {
		got, found := testlog.Failure(strings.Split(c.output, "\n"))
		if got != c.want || found != (c.want.Place != "") {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, found, c.want)
		}
	}
}

func TestSkipped(t *testing.T) {
	for line, want := range map[string]bool{
		"--- SKIP: TestA (0.00s)":                                     true,
		"    --- SKIP: TestA/part (0.00s)":                            false,
		"SUCCESS! -- 0 Passed | 0 Failed | 0 Pending | 9 Skipped":     true,
		"SUCCESS! -- 10 Passed | 0 Failed | 0 Pending | 9 Skipped":    false,
		"SUCCESS! - Suite skipped in BeforeSuite -- 0 Passed | 0 ...": true,
		"- Passed  tests 0":                                           true,
		"- Passed  tests 1":                                           false,
	} {
		if testlog.Skipped([]string{line}) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}
