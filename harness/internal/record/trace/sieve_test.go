package trace

import (
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/scenario"
)

func TestJudgesGetWhatTheyNeedOfAFlood(t *testing.T) {
	kept := &sieve{whole: 10, mayExplain: MayExplain([]scenario.Fault{{Mentions: "on hold"}}), speakers: map[speaker]*recent{}}
	var seq int64
	add := func(kind Type, message string) {
		seq++
		kept.take(Event{Seq: seq, Type: kind, Program: "op", Message: message})
	}
	needed := []string{"first", "before", `configmaps "ca" not found`, "after", "on hold", "panic: boom", "goroutine 1 [running]:", "last of a run", "exit", "last"}
	for _, group := range [][]string{needed[:1], needed[1:4], needed[4:5], needed[5:6], needed[6:7], needed[7:9]} {
		for _, line := range group {
			add(map[bool]Type{false: Log, true: Exit}[line == "exit"], line)
		}
		for range 5000 {
			add(Log, "working")
		}
	}
	add(Log, "last")
	var got []string
	for _, event := range kept.all() {
		got = append(got, event.Message)
	}
	if len(got) > 3*KeptLast || !slices.Equal(slices.DeleteFunc(got, func(line string) bool { return line == "working" }), needed) {
		t.Errorf("%d events are kept, with %q", len(got), slices.Compact(got))
	}
}
