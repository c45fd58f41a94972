//go:build linux && amd64

package tracer

import (
	"testing"
	"time"
)

// Before Linux 6.13, all files get the same time until the kernel's next tick.
func TestJumpsWaitForACoarseKernelsTick(t *testing.T) {
	tick := time.Hour
	f := &fileTimes{stamp: func() time.Duration { return tick }}
	var offset time.Duration
	expectJump := func(length time.Duration, want bool, why string) {
		t.Helper()
		if f.admit(length, offset+length) != want {
			t.Fatalf("a jump of %s %s: want %t", length, why, want)
		}
		if want {
			offset += length
		}
	}
	expectJump(time.Minute, false, "in the tick in which a file may have been written")
	first := tick
	tick++
	expectJump(time.Minute, true, "in the next tick")
	expectJump(600*time.Millisecond, true, "that makes files seem a little younger")
	expectJump(600*time.Millisecond, false, "that makes them seem more than a second younger")
	tick++
	expectJump(600*time.Millisecond, true, "in the next tick")
	shown := f.onClock(tick)
	expectJump(time.Millisecond, false, "that would change a time that a program has seen")
	tick++
	expectJump(time.Millisecond, true, "in the next tick")
	if f.onClock(first) != first || f.onClock(tick-1) != shown || f.onClock(tick) != tick+offset {
		t.Errorf("the eras are %v", f.eras)
	}
}

func TestTheErasOfRecentTrialsAreKept(t *testing.T) {
	var now time.Duration
	f := &fileTimes{stamp: func() time.Duration {
		now++
		return now
	}}
	const jumps = 2 * mostEras
	for offset := range time.Duration(jumps) {
		f.admit(1, offset+1)
	}
	// Each jump takes two stamps, and the second begins its era.
	const recent = jumps - mostEras/4
	if len(f.eras) > mostEras || f.onClock(2*recent) != 3*recent || f.onClock(1) != 1 {
		t.Errorf("there are %d eras, and a recent file is moved by %d; want %d", len(f.eras), f.onClock(2*recent)-2*recent, recent)
	}
}
