package cli

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPauseLastsUntilEnterOrAnInterruptButNotTheEndOfTheInput(t *testing.T) {
	const untilInterrupt = time.Hour
	for typed, want := range map[string]time.Duration{"\n": 0, "go on\n": 0, "": untilInterrupt, "no line": untilInterrupt} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), untilInterrupt)
			defer cancel()
			began := time.Now()
			(&session{stdin: strings.NewReader(typed)}).awaitEnter(ctx)
			if time.Since(began) != want {
				t.Errorf("after %q the pause lasted %s, not %s", typed, time.Since(began), want)
			}
		})
	}
}
