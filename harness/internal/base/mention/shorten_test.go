package mention_test

import (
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
