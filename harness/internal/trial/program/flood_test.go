package program

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tardy/tardy/harness/scenario"
)

func flooded(filler string, then ...string) (kept []string, lost bool) {
	f := &flood{write: func(line string) { kept = append(kept, line) }, onLoss: func() { lost = true }, mayExplain: mayExplain(nil), first: &atomic.Int64{}}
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
	f.flush(keptLast)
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

func TestThePodsOfAProgramShareWhatIsKeptWhole(t *testing.T) {
	var first atomic.Int64
	kept := 0
	line := strings.Repeat(".", 1<<10)
	for range 3 {
		f := &flood{write: func(string) { kept += len(line) }, mayExplain: mayExplain(nil), first: &first}
		for range firstBytes / len(line) {
			f.take(line)
		}
	}
	if kept > firstBytes || kept < firstBytes/2 {
		t.Errorf("%d bytes were kept", kept)
	}
}

func TestAFaultsOwnWordsAreKeptOfAFlood(t *testing.T) {
	keeps := mayExplain([]scenario.Fault{{Mentions: "on hold"}})
	if !keeps("it is on hold") || keeps("working") {
		t.Error("a line that matches mentions is to be kept, and no other")
	}
}
