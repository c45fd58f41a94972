package program

import (
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

func flooded(filler string, then ...string) (kept []string, lost bool) {
	f := &flood{write: func(line string) { kept = append(kept, line) }, onLoss: func() { lost = true }, mayExplain: trace.MayExplain(nil)}
	filler += strings.Repeat(" .", 500)
	fill := func() {
		for range (firstBytes + complaintBytes) / len(filler) {
			f.take(filler)
		}
	}
	fill()
	for _, line := range then {
		f.take(line)
	}
	fill()
	f.take("last")
	f.flush(trace.KeptLast)
	return kept, lost
}

func TestAFloodKeepsWhatJudgesNeed(t *testing.T) {
	needed := []string{`configmaps "ca" not found`, "panic: boom", "goroutine 1 [running]:"}
	kept, lost := flooded("working", needed...)
	for _, line := range append(needed, "last") {
		if !slices.Contains(kept, line) {
			t.Errorf("%q was dropped", line)
		}
	}
	if lost || len(strings.Join(kept, "")) > firstBytes+1<<20 {
		t.Errorf("lost is %v, with %d lines kept", lost, len(kept))
	}
}

func TestAFloodOfComplaintsIsALoss(t *testing.T) {
	kept, lost := flooded("error", "Observed a panic: boom")
	if !lost || !slices.Contains(kept, "Observed a panic: boom") {
		t.Errorf("lost is %v, or the panic was dropped", lost)
	}
}
