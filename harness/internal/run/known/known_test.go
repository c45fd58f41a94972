package known_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run/known"
	"github.com/tardy/tardy/harness/scenario"
)

const header = "apiVersion: tardy/v1\nkind: Scenario\nname: s\nsteps: [{run: x}]\n"

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func late(name string) []scenario.Fault {
	return []scenario.Fault{{Late: &scenario.Target{Object: name}}}
}

func TestWhatIsKnown(t *testing.T) {
	set, err := known.Read([]string{folder(t, map[string]string{
		"id.yaml":     header + "knownFailure: [converges-0000000a]",
		"judge.yaml":  header + "knownFailure: [explains]\nfaults: [{late: cm/default/ca}]",
		"other.yaml":  "kind: ConfigMap",
		"result.json": `{"format": 1, "trials": [{"verdict": "fail", "findings": [{"id": "always-0000000b"}, {"judge": "restarts", "message": "op exited 3"}]}]}`,
	})})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		finding     result.Finding
		late, wants string
	}{
		{result.Finding{ID: "converges-0000000a"}, "secrets/default/any", "id.yaml"},
		{result.Finding{ID: "converges-0000000c", Judge: "converges"}, "configmaps/default/ca", "."},
		{result.Finding{ID: "explains-0000000d", Judge: "explains"}, "configmaps/default/ca", "judge.yaml"},
		{result.Finding{ID: "explains-0000000d", Judge: "explains"}, "secrets/default/ca", "."},
		{result.Finding{ID: "always-0000000b"}, "secrets/default/any", "result.json"},
		{result.Finding{ID: "restarts-0000000e", Judge: "restarts", Message: "op exited 3"}, "secrets/default/any", "result.json"},
	} {
		from := filepath.Base(set.From(c.finding, late(c.late)))
		if from != c.wants {
			t.Errorf("%s with %s late is known from %s; want %s", c.finding.ID, c.late, from, c.wants)
		}
	}
}

func TestOnlyATrialWhoseFindingsAreAllKnownIsLetThrough(t *testing.T) {
	set, err := known.Read([]string{folder(t, map[string]string{"s.yaml": header + "knownFailure: [converges-0000000a, converges-0000000f]"})})
	if err != nil {
		t.Fatal(err)
	}
	old := result.Finding{ID: "converges-0000000a"}
	for want, trial := range map[string]result.Trial{
		"pass":                    {Findings: []result.Finding{old}},
		"fail by a new finding":   {Findings: []result.Finding{old, {ID: "explains-0000000b"}}},
		"fail without its faults": {Findings: []result.Finding{old}, Rules: []string{judge.FailsWithoutFaults}},
	} {
		trial.Verdict = result.Fail
		r := &result.Result{Trials: []result.Trial{trial}}
		set.Mark(r, "")
		if !strings.HasPrefix(want, string(r.Verdict())) || len(r.Known) != 2 || r.Known[1].Shown {
			t.Errorf("%s: got %s and %+v", want, r.Verdict(), r.Known)
		}
	}
}

func TestBadPathsAreRefused(t *testing.T) {
	dir := folder(t, map[string]string{"result.json": "{", "s.yaml": header + "nonsense: 1"})
	for name, want := range map[string]string{"absent": "--known takes", "result.json": "result.json:1: the result is damaged", "s.yaml": "s.yaml:5"} {
		_, err := known.Read([]string{filepath.Join(dir, name)})
		if !input.IsError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAJudgesNameCoversNoOtherKillOrLength(t *testing.T) {
	set, err := known.Read([]string{folder(t, map[string]string{
		"kill.yaml": header + "knownFailure: [converges]\nfaults: [{kill: step-1, from: {response: {verb: create, resource: cm, name: a}}}]",
		"late.yaml": header + "knownFailure: [converges]\nfaults: [{late: cm/default/ca}]",
	})})
	if err != nil {
		t.Fatal(err)
	}
	killAfter := func(name string) []scenario.Fault {
		return []scenario.Fault{{Kill: "step-1", From: &scenario.Trigger{Response: &scenario.Request{Verb: "create", Resource: "configmaps", Name: name}}}}
	}
	lasting := late("configmaps/default/ca")
	lasting[0].Until = &scenario.Trigger{Never: true}
	finding := result.Finding{Judge: "converges"}
	if set.From(finding, killAfter("a")) == "" || set.From(finding, killAfter("b")) != "" || set.From(finding, lasting) != "" {
		t.Error("only the first kill is known")
	}
}

func TestARunsOwnResultsAreKnownOnlyIfTheyAreNamed(t *testing.T) {
	out := folder(t, map[string]string{"result.json": `{"format": 1, "trials": [{"verdict": "fail", "findings": [{"id": "x"}]}]}`})
	for path, want := range map[string]bool{out: true, filepath.Dir(out): false} {
		set, err := known.Read([]string{path}, out)
		if err != nil || (set.From(result.Finding{ID: "x"}, nil) != "") != want {
			t.Errorf("%s: got %+v, %v", path, set, err)
		}
	}
}

func TestAnIDCoversOnlyTheSameFamilyInTheSameDependency(t *testing.T) {
	set, err := known.Read([]string{folder(t, map[string]string{
		"s.yaml": header + "knownFailure: [converges-0000000a]\nfaults: [{late: cm/default/ca}]\nalsoKnownUnder: [absence secrets/default/tls]",
	})})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		cause  string
		faults []scenario.Fault
		want   bool
	}{
		"the same fault":                    {"", late("configmaps/default/ca"), true},
		"another of its family":             {"", []scenario.Fault{{Incomplete: "configmaps/default/ca"}}, true},
		"another dependency":                {"", late("configmaps/default/key"), false},
		"one that the scenario lists":       {"", late("secrets/default/tls"), true},
		"another way to the id's own cause": {"configmaps/default/ca", late("namespaces/default"), true},
		"another family":                    {"configmaps/default/ca", []scenario.Fault{{Kill: "op"}}, false},
	} {
		if (set.From(result.Finding{ID: "converges-0000000a", Cause: c.cause}, c.faults) != "") != c.want {
			t.Errorf("%s: known is not %t", name, c.want)
		}
	}
}
