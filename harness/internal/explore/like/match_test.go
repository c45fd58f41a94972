package like

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// printing returns a trial that has failed under a late ConfigMap, and whose gate printed the lines.
func printing(t *testing.T, name, lines string) *judge.Judged {
	p := plantest.Draw(t, "madeUp: [namespaces/test-*]\nfaults: [{late: configmaps/shop/prices}]", nil)
	events := []trace.Event{
		{Type: trace.Change, Verb: "create", Object: object.Namespaces.ID("", "test-happy-mole")},
		{Type: trace.Miss, Fault: 1, Subjects: []mention.Subject{mention.Object(object.ConfigMaps, object.ConfigMaps.ID("shop", "prices"))}},
	}
	for line := range strings.Lines(lines) {
		events = append(events, trace.Event{Type: trace.Log, Program: "gate", Message: line})
	}
	trial := result.Trial{Dir: name, Faults: name, Under: []string{name}, Verdict: result.Fail, Findings: []result.Finding{{ID: "converges-1"}}}
	return &judge.Judged{Trial: trial, Plan: p, Events: events}
}

const (
	vague   = "error: timed out waiting for the condition"
	missing = `Error from server (NotFound): configmaps "prices" not found`
)

func TestWhatMatches(t *testing.T) {
	const cause, symptom, none = "cause", "symptom", "none"
	for name, c := range map[string]struct{ log, clean, trial, want string }{
		"the same error":     {log: "    deploy.go:12: " + missing, trial: missing, want: cause},
		"another object":     {log: strings.Replace(missing, "prices", "stock", 1), trial: missing, want: none},
		"another of a set":   {log: `secrets "key-1" not found`, trial: `secrets "key-2" not found`, want: none},
		"another resource":   {log: `secrets "prices" not found`, trial: missing, want: none},
		"another client":     {log: `{"level":"error","error":"ConfigMap \"prices\" not found"}`, trial: missing, want: cause},
		"another reason":     {log: `failed calling webhook "a": x509: expired`, trial: `failed calling webhook "a": connection refused`, want: none},
		"another connection": {log: "curl: proxy.example.com: connection refused", trial: "cannot list pods: connection refused", want: none},
		"another status":     {log: "the upload failed with 404", trial: "the upload failed with 500", want: none},
		"its own words":      {log: "gave up on configmap shop/prices", trial: "gave up on configmap shop/prices", want: cause},
		"times and made-up names": {
			log:   "E0304 10:11:12.1 7 a.go:12] Mar 4: web-5d9bb77bc5-g8lcz (abcdefab-1234-beef-9f00-0123456789ab) at 10.0.0.7 failed after 1.5s, see /home/ci/x/out.txt",
			trial: "E0102 09:00:00.2 9 a.go:13] Jan 2: web-66cb4987b7-hwkdz (10f3ad41-333c-11e6-8f34-42010af00002) at 10.1.2.3 failed after 20ms, see /tmp/y/out.txt",
			want:  symptom,
		},
		"a name that a program made up":    {log: "no pod came up in test-sad-newt today", trial: "no pod came up in test-happy-mole today", want: symptom},
		"a secret in both":                 {log: "cannot log in with Xy7-abc as admin", trial: "cannot log in with [redacted] as admin", want: symptom},
		"little but wildcards":             {log: "the upload has failed", trial: "*** * failed", want: none},
		"a vague message":                  {log: vague, trial: vague, want: symptom},
		"the end of another error":         {log: "pulling the image of the node from the registry at example.com, which is slow at this time of day: " + vague, trial: vague, want: none},
		"a symptom whose cause would show": {log: vague, trial: missing + "\n" + vague, want: none},
		"what any failure prints":          {log: "make: *** [Makefile:8: test] Error 1\nFAIL\texample.com/app/e2e\t3s\nerror: exit status 1\nit failed", trial: "make: *** [Makefile:8: test] Error 1\nFAIL\texample.com/app/e2e\t9s\nerror: exit status 1\nit failed", want: none},
		"what a clean run prints too":      {log: missing, clean: missing, trial: missing, want: none},
		"a harmless error in other words":  {log: missing, clean: missing, trial: `giving up: configmaps "prices" not found`, want: none},
		"a harmless error that turns out fatal": {
			log: `giving up: configmaps "prices" not found`, clean: missing, trial: `giving up: configmaps "prices" not found`, want: cause,
		},
		"a line that does not complain": {log: "the prices have been loaded\n" + vague, trial: "the prices have been loaded", want: none},
		"a command that is only echoed": {log: "+ echo " + vague, trial: vague, want: none},
	} {
		t.Run(name, func(t *testing.T) {
			l := logOf(t, c.log)
			clean, trial := printing(t, "clean", c.clean), printing(t, "trial", c.trial)
			l.AddClean(clean.Plan, clean.Events)
			l.Review(trial)
			got := none
			for _, m := range l.Matches(nil, []result.Trial{trial.Trial}) {
				got = map[bool]string{false: cause, true: symptom}[m.Symptom]
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			isKept := trial.Verdict == result.Fail && len(trial.Findings) == 1
			if isKept != (got != none) || isKept == IsUnlike(trial.Trial) {
				t.Errorf("a trial keeps its findings only if it matches, but: %+v", trial.Trial)
			}
		})
	}
}

func TestOnlyAFailureUnderAFaultIsReviewed(t *testing.T) {
	l := logOf(t, missing)
	passed, control := printing(t, "passed", missing), printing(t, "control", vague)
	passed.Verdict, control.Plan.Faults = result.Pass, nil
	l.Review(passed)
	l.Review(control)
	if passed.Verdict != result.Pass || control.Verdict != result.Fail || len(l.matches) > 0 {
		t.Errorf("got %s, %s and %v", passed.Verdict, control.Verdict, l.matches)
	}
}

func TestTheClosestMatchComesFirst(t *testing.T) {
	const second = "the rollout did not finish"
	l := logOf(t, missing, vague, second)
	var flaws []result.Flaw
	for _, c := range [][2]string{{"says more", vague + "\nthe disk is not there"}, {"one line", vague}, {"two lines", vague + "\n" + second}, {"cause", missing}} {
		trial := printing(t, c[0], c[1])
		l.Review(trial)
		flaws = append(flaws, result.Flaw{Trial: trial.Trial})
	}
	var got []string
	for _, m := range l.Matches(flaws, []result.Trial{flaws[0].Trial}) {
		got = append(got, m.Faults)
	}
	if !slices.Equal(got, []string{"cause", "two lines", "one line", "says more"}) {
		t.Errorf("got %q", got)
	}
	isTried := func(string) bool { return true }
	if l.IsAnswered(flaws[:3], isTried) || !l.IsAnswered(flaws, isTried) {
		t.Error("the search is to end at a cause, and not at symptoms")
	}
}

func TestNoWordOfTheLogIsSavedThatTheTrialDidNotPrint(t *testing.T) {
	l := logOf(t, "password=swordfish: "+missing+" (pin 493817, Bearer eyJhbGci.c2VjcmV0#!?)", `secrets "hunter" not found`)
	trial := printing(t, "trial", missing)
	l.Review(trial)
	described := l.Describe()
	described.Matches = l.Matches(nil, []result.Trial{trial.Trial})
	saved, _ := json.Marshal(described)
	for _, secret := range []string{"swordfish", "493817", "eyJhbGci", "c2VjcmV0", "hunter", "#!?"} {
		if strings.Contains(string(saved), secret) {
			t.Errorf("%s is in %s", secret, saved)
		}
	}
	want := result.LinePair{At: "standard input:1", Log: "…: " + missing + " (…", Program: "gate", Trial: missing}
	if got := described.Matches[0].Lines; len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}
