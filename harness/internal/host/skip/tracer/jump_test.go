//go:build linux && amd64

package tracer

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

func TestWhichDeadlinesShareAJump(t *testing.T) {
	for name, c := range map[string]struct {
		deadlines []deadline
		want      time.Duration
	}{
		"one alone is not late":         {[]deadline{{100, 10}, {wire.Never, 0}}, 100},
		"one within the first's leeway": {[]deadline{{107, 0}, {100, 10}}, 107},
		"one beyond it":                 {[]deadline{{100, 10}, {111, 0}}, 100},
		"the first has no leeway":       {[]deadline{{100, 0}, {101, 10}}, 100},
		"one without leeway in between": {[]deadline{{100, 10}, {103, 0}, {107, 0}}, 103},
		"leeways do not add up":         {[]deadline{{100, 10}, {108, 10}, {116, 10}}, 108},
		"nothing is due":                {[]deadline{{wire.Never, 0}}, wire.Never},
	} {
		got := lastShared(c.deadlines)
		if got != c.want {
			t.Errorf("%s: the jump goes to %d; want %d", name, got, c.want)
		}
	}
}
