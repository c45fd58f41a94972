package mention_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tardy/tardy/harness/internal/base/mention"
)

func TestShortenKeepsTheCause(t *testing.T) {
	const cause = "x509: certificate signed by unknown authority"
	wrappers := strings.Repeat("failed to reconcile the thing: ", 20)
	for name, text := range map[string]string{
		"at the end":           "start " + wrappers + cause,
		"before more fields":   "start " + wrappers + cause + strings.Repeat(` controller="widget" reconcileID="0a1b"`, 20),
		"before a stack trace": `start {"error":"` + wrappers + cause + `","stacktrace":"` + strings.Repeat(`runtime.panic\n\t/src/errors/wait.go:12\n`, 30) + `"}`,
		"at the beginning":     "start " + cause + strings.Repeat(" é", 400),
		"in a short message":   "start " + cause,
	} {
		short := mention.Shorten(text, 240)
		if !strings.HasPrefix(short, "start ") || !strings.Contains(short, cause) || utf8.RuneCountInString(short) > 250 {
			t.Errorf("%s: got %q", name, short)
		}
	}
}

func TestAStackTraceSaysNothing(t *testing.T) {
	for _, stack := range []string{
		"main.main\n\t/src/main.go:209\nruntime.main\n\t/go/proc.go:290",
		"goroutine 1 [running]:\nmain.(*T).wait(0xc0, {0x1, 0x2})\n\t/src/main.go:9 +0x1d\ncreated by main.main in goroutine 1\n\t/src/main.go:4 +0x2",
		"    at async Client.read (/app/index.js:10:5)\n    at /app/index.js:3:1",
		"\tat io.example.Operator.start(Operator.java:42)",
	} {
		said := []string{"configmaps/ca:", "  at least one is missing (ca)"}
		got := mention.Statements(append(slices.Clone(said), strings.Split(stack, "\n")...))
		if !slices.Equal(got, said) {
			t.Errorf("got %q", got)
		}
	}
}
