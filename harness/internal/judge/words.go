package judge

import (
	"fmt"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// exited puts an exit in words, with the last thing that the program said.
func exited(exit *trace.Event) string {
	how := fmt.Sprintf("%s exited %d", exit.Program, exit.Code)
	if exit.Signal != "" {
		how = exit.Program + " was ended by " + exit.Signal
	}
	if lastWords(exit) == "" && len(exit.Output) > 0 && mention.IsFrame(exit.Output[len(exit.Output)-1:]) {
		return how + " with a stack trace"
	}
	if lastWords(exit) == "" {
		return how + " without a word"
	}
	return how + " with " + quote(lastWords(exit))
}

const maxQuote = 240

func quote(text string) string { return `"` + mention.Shorten(text, maxQuote) + `"` }

func times(count int) string {
	if count == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", count)
}

// lastWords returns the last thing that a program said before its exit, or "".
func lastWords(exit *trace.Event) string {
	said := mention.Statements(exit.Output)
	if len(said) == 0 {
		return ""
	}
	return said[len(said)-1]
}

func tenths(d time.Duration) time.Duration { return d.Truncate(time.Second / 10) }
