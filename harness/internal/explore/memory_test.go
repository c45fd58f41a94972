package explore

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/scenario"
)

func lateObject(name string) strategy.Candidate {
	return strategy.Candidate{Faults: []scenario.Fault{{Late: &scenario.Target{Object: name}}}}
}

// recalled returns a memory in which a, b and c were tried in that order, and c failed.
func recalled(t *testing.T) *Memory {
	t.Helper()
	m := &Memory{Inputs: "old", Flaws: []result.Flaw{{IDs: []string{"x"}}}}
	for i, name := range []string{"a", "b", "c"} {
		entry := &Entry{Trial: result.Trial{Faults: lateObject(name).String(), Verdict: result.Pass, Dir: name, Started: time.Unix(int64(i+1), 0)}}
		if name == "c" {
			entry.Trial.Verdict = result.Fail
			entry.Trial.Findings = []result.Finding{{ID: "x"}}
		}
		m.Remember(entry)
	}
	stored, err := json.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	read := &Memory{}
	err = json.Unmarshal(stored, read)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestWhatIsTriedAfterAnEarlierRun(t *testing.T) {
	for _, c := range []struct {
		name, inputs string
		filesExist   bool
		want         string
		flaws        int
	}{
		{"with the same inputs, only the untried", "old", true, "d", 1},
		{"a failure whose files are gone comes first", "old", false, "c d", 0},
		{"with other inputs all are due, those tried longest ago before the others", "new", true, "c d a b", 0},
	} {
		m := recalled(t)
		m.Forget(c.inputs, func(string) bool { return c.filesExist })
		tried, left := m.Split([]strategy.Candidate{lateObject("b"), lateObject("a"), lateObject("d"), lateObject("c")})
		var names []string
		for _, candidate := range left {
			names = append(names, candidate.Faults[0].Late.Object)
		}
		if strings.Join(names, " ") != c.want || len(tried)+len(left) != 4 || len(m.Flaws) != c.flaws {
			t.Errorf("%s: got %v, with %d tried and %d flaws", c.name, names, len(tried), len(m.Flaws))
		}
	}
}

func TestAPlanThatPassesAgainIsNoLongerTriedFirst(t *testing.T) {
	m := recalled(t)
	m.Remember(&Entry{Trial: result.Trial{Faults: lateObject("c").String(), Verdict: result.Pass}})
	if len(m.Showing) > 0 {
		t.Errorf("got %v", m.Showing)
	}
}

func TestAMemoryOfFormat1StillOpens(t *testing.T) {
	stored, err := os.ReadFile("testdata/resume-1.json")
	if err != nil {
		t.Fatal(err)
	}
	m := &Memory{}
	err = json.Unmarshal(stored, m)
	if err != nil {
		t.Fatal(err)
	}
	tried, left := m.Split([]strategy.Candidate{lateObject("unknown")})
	if len(tried) != 0 || len(left) != 1 || len(m.Entries) != len(m.Tried) || len(m.Showing) != 1 || len(m.Flaws) != 1 || m.Entries[0].Trial.Faults == "" {
		t.Errorf("got %+v", m)
	}
}

func TestThePlanThatConfirmedAFindingIsTriedFirstEvenIfItIsAnOrder(t *testing.T) {
	singles := []strategy.Candidate{lateObject("a"), lateObject("b"), lateObject("c")}
	for i := range singles {
		singles[i].Faults[0].Until = &scenario.Trigger{}
	}
	combinations := strategy.Combined(singles, 1)
	if len(combinations) == 0 {
		t.Fatal("the plans give no pair and no order")
	}
	for _, combined := range combinations {
		m := recalled(t)
		m.Blame(&Entry{Candidate: combined, Trial: result.Trial{Faults: combined.String()}}, "x")
		m.Forget("new", func(string) bool { return false })
		_, left := m.Split(append(slices.Clone(singles), m.Combinations(singles)...))
		if !reflect.DeepEqual(left[0], combined) {
			t.Errorf("%s comes before %s", left[0], combined)
		}
	}
}

func TestAPlanThatWasCutOffComesAfterTheUntried(t *testing.T) {
	m := &Memory{}
	m.Begin(lateObject("slow").String(), time.Unix(1, 0))
	_, left := m.Split([]strategy.Candidate{lateObject("slow"), lateObject("next")})
	if len(left) != 2 || left[0].String() != "late next" {
		t.Errorf("got %v", left)
	}
}

func TestPassesDoNotOutliveAChangeInWhatTheProgramsDo(t *testing.T) {
	m := &Memory{}
	m.Recognize([]string{"a", "b"})
	m.Entries = []*Entry{{}}
	if m.Recognize([]string{"b", "a"}) || len(m.Entries) != 1 {
		t.Error("the same dependencies drop the trials")
	}
	if !m.Recognize([]string{"a"}) || len(m.Entries) != 0 {
		t.Error("other dependencies keep the trials")
	}
}

func TestAFailureThatWasNotSettledIsTriedAgain(t *testing.T) {
	passed := &Entry{Trial: result.Trial{Verdict: result.Pass}}
	m := &Memory{Entries: []*Entry{passed, {Trial: result.Trial{Verdict: result.Fail}, Refuted: []string{"x"}}, {Trial: result.Trial{Verdict: result.Inconclusive}}}}
	m.Forget("", func(string) bool { return true })
	if !slices.Equal(m.Entries, []*Entry{passed}) {
		t.Errorf("it keeps %d entries", len(m.Entries))
	}
}
