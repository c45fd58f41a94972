package meter_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/meter"
)

func TestALimitIsStretchedByWhatWasLost(t *testing.T) {
	for name, c := range map[string]struct {
		// waited is the share of the time in which the program is ready to run and has no CPU.
		waited      float64
		silence     time.Duration
		least, most time.Duration
		starved     bool
	}{
		"a quiet machine":  {least: 10 * time.Second, most: 10 * time.Second},
		"half a CPU":       {waited: 0.5, least: 19 * time.Second, most: 20 * time.Second},
		"hardly any":       {waited: 0.99, least: 50 * time.Second, most: 50 * time.Second, starved: true},
		"a stopped server": {silence: 6 * time.Second, least: 15 * time.Second, most: 16 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				trialClock := clock.Real()
				time.Sleep(time.Millisecond)
				m := meter.New(trialClock, func(trace.Event) {}, nil)
				m.Follow("op", false, func() process.Threads {
					return process.Threads{"1": {Waited: time.Duration(c.waited * float64(trialClock.Now()))}}
				})
				sample := m.Start()
				go func() { _ = sample(t.Context()) }()
				go m.Ping(t.Context(), 100*time.Millisecond, func(context.Context) { time.Sleep(c.silence - trialClock.Now()) })
				began := trialClock.Now()
				limited, cancel := m.Limit(t.Context(), 10*time.Second)
				defer cancel()
				<-limited.Done()
				took := trialClock.Now() - began
				if took < c.least || took > c.most || m.Starved(10*time.Second, began) != c.starved {
					t.Errorf("the limit ended after %s, and starved is %v", took, m.Starved(10*time.Second, began))
				}
			})
		})
	}
}
