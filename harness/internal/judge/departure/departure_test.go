package departure_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/result"
)

const (
	late   = "{late: configmaps/demo/in}"
	reject = "{reject: {resource: configmaps}}"
	lose   = "{lose: {resource: configmaps}}"
	stale  = "{stale: {resource: configmaps}}"
	hold   = "{hold: {resource: configmaps}}"
	kill   = "{kill: op}"
	linger = "{lingers: configmaps/demo/out}"
	rotate = "{rotate: demo/cert}"
)

func TestWhereAProgramDeparts(t *testing.T) {
	const onlyStale = "departs: op: watch configmaps -> not told"
	for name, c := range map[string]struct {
		fault, failing string
		clean          []string
		want           string
	}{
		"a request that the fault hit": {late, "begin; get in 404!; end", []string{"get in; get other; create other; create out"},
			"departs: op: get in -> 404, where a clean run gets 200 | never: create out; create other"},
		"reads, where no change differs": {late, "begin; get in 404!", []string{"get in; get other"},
			"departs: op: get in -> 404, where a clean run gets 200 | never: get other"},
		"a kill in the midst of work": {kill, "create first; begin; kill; start", []string{"create first; create out"},
			"departs: op: is ended by SIGKILL after create first | never: create out"},
		"a kill at rest": {kill, "create first; wait; begin; kill; start; delete out", []string{"create first"},
			"departs: op: is ended by SIGKILL | only here: delete out"},
		"a change that no clean run has":     {stale, "begin; stale; update a", []string{"get a", "get a"}, "departs: op: update a, unlike in a clean run"},
		"a change that one clean run has":    {stale, "begin; stale; update a", []string{"get a", "update a"}, onlyStale},
		"a change that one clean run lacks":  {stale, "begin; stale", []string{"update a", "get b"}, onlyStale},
		"a write that alters nothing":        {stale, "begin; stale; update a idle; update out", []string{"update out; update b idle"}, onlyStale},
		"a change before the fault":          {stale, "update a; begin; stale; get b", []string{"get b"}, onlyStale},
		"a conflict that it gets over":       {stale, "begin; stale; update a 409; update a", []string{"update a"}, onlyStale},
		"a conflict that it gives up on":     {stale, "begin; stale; update a 409", []string{"update a"}, "departs: op: update a -> 409, where a clean run gets 200 | never: update a"},
		"a conflict with nothing left to do": {stale, "begin; stale; update a; update a 409", []string{"update a"}, onlyStale},
		"a step that no clean run has": {kill, "update out; wait; step rest; begin; kill; update out", []string{"update out"},
			"departs: op: is ended by SIGKILL | only here: update out (2 here, 1 in a clean run)"},
		"more updates of another object": {stale, "begin; stale; update a; update a", []string{"update a"}, onlyStale},
		"more updates of the finding's": {stale, "begin; stale; update out; update out", []string{"update out"},
			"departs: op: update out, more often than in a clean run | only here: update out (2 here, 1 in a clean run)"},
		"a change that an earlier step had too": {stale, "update a; step two; begin; stale", []string{"update a; step two; update a"}, onlyStale + " | never: update a"},
		"a change on the other side of a step":  {stale, "update a; step two; begin; stale", []string{"step two; update a"}, onlyStale},
		"a step that it did not get to":         {stale, "begin; stale", []string{"step two; update a"}, onlyStale},
		"what is made and deleted again":        {stale, "begin; stale", []string{"create a; delete a"}, onlyStale},
		"what is deleted and made again":        {stale, "begin; stale", []string{"delete a; create a"}, onlyStale + " | never: delete a; create a"},
		"a name that is drawn at random":        {stale, "begin; stale; create job-a1e0", []string{"create job-03fe"}, onlyStale},
		"work that just stops":                  {late, "begin; get a", []string{"get a; create out"}, "departs: op: get a, and does no more | never: create out"},
		"a program that has no part in it":      {late, "begin; create a", []string{"create b-c"}, ""},
		"no fault":                              {late, "get a", []string{"create out"}, ""},
		"no clean run":                          {late, "begin; get in 404!", nil, ""},
	} {
		got := said(compared(t, c.fault, "differs", c.failing, c.clean...), "departs", "never", "only here")
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestTheUsualFixIsGivenOnlyForTheWholePattern(t *testing.T) {
	for _, c := range []struct{ fault, rule, clean, fits, advice, almost string }{
		{late, "differs", "get in; create out", "begin; get in 404!; end", "Watch what you read", "begin; get in 404!; end; get in"},
		{late, "differs", "get in; create out", "watch; begin; get in 404!; end", "its kind is watched", "watch; begin; get in 404!"},
		{linger, "differs", "create out", "begin; get out 200!; end", "until configmaps/demo/out is gone", "begin; get other 200!; end"},
		{reject, "differs", "update out", "begin; update out 500!", "gives up on update", "begin; update out 500!; update out 422"},
		{reject, "differs", "create other", "begin; update out 500!; update out 500!; end", "gives up on update", "begin; update out 500!; update out 500!"},
		{reject, "differs", "get in; create out", "begin; get in 500!; create out", "without having read", "begin; get in 500!; get in; create out"},
		{reject, "deletes", "update out", "begin; update out 500!; delete out; create out", "in place of deleting", "begin; update other 500!; update other; update out; delete out"},
		{lose, "duplicates", "create out", "begin; create out 0!; create out", "fixed name", "begin; create out 0!; create out 409"},
		{hold, "differs", "patch out; step two", "begin; patch out 200!; step two; end", "somebody else wrote first", "begin; patch out 200!; end; step two"},
		{stale, "deletes", "get a", "begin; stale; delete out; end", "not the cache", "begin; stale; end; delete out"},
		{kill, "differs", "create a; create out", "create a; begin; kill; start; get a", "any two writes", "create a; begin; kill; start"},
		{kill, "differs", "step two; update out", "begin; kill; step two; start", "while the program was down", "begin; kill; start; step two"},
		{stale, "ready-too-soon", "get a", "begin; stale; refuse", "Do not report Ready", "begin; stale"},
		{rotate, "unmet", "get a", "begin; mount; unmet", "Load the certificate again", "begin; mount"},
	} {
		g := NewWithT(t)
		g.Expect(compared(t, c.fault, c.rule, c.fits, c.clean).Advice).To(ContainSubstring(c.advice), c.fits)
		g.Expect(compared(t, c.fault, c.rule, c.almost, c.clean).Advice).To(BeEmpty(), c.almost)
		g.Expect(compared(t, c.fault, "panic", c.fits, c.clean).Advice).To(BeEmpty(), c.fits)
	}
}

func TestWhichLinesOfTheLogAreQuoted(t *testing.T) {
	const miss = "begin; get in 404!; "
	for name, c := range map[string]struct{ failing, clean, want string }{
		"the first and the last complaint": {miss + "log a.go:1: cannot get in, try 1; log a.go:1: cannot get in, try 2; log failed again; wait; log b.go:2: giving up", "get in",
			"logs: a.go:1: cannot get in, try 1 (2 times) | logs: b.go:2: giving up"},
		"a complaint that a clean run has": {miss + "wait; log cannot see 7 nodes", "get in; log cannot see 12 nodes", ""},
		"a complaint before the fault":     {"log cannot see; " + miss + "wait", "get in", ""},
		"a conflict that any run may have": {miss + "wait; log error: the object has been modified", "get in", ""},
		"a complaint while it shuts down":  {miss + "wait; log lease failed; exit", "get in", ""},
		"one well before that":             {miss + "wait; log lease failed; wait; exit", "get in", "logs: lease failed"},
		"a usual line after the miss":      {"log before; " + miss + "log synced", "log before; get in; log synced", "logs: synced"},
		"a crash before a later complaint": {miss + "wait; log Observed a panic; log giving up", "get in", "logs: Observed a panic"},
		"the line of an extra change":      {miss + "wait; log removing out; log tick; delete out", "get in; log tick; log removing out", "logs: removing out"},
		"the line of a missing change":     {miss + "wait; log tick", "get in; log c.go:3: making out; log tick; create out", "never logs: c.go:3: making out"},
		"one that is logged all the same":  {miss + "wait; log making out", "get in; log making out; create out", ""},
	} {
		got := said(compared(t, late, "differs", c.failing, c.clean), "logs", "never logs")
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAKilledProgramIsQuotedOnItsLastChange(t *testing.T) {
	for work, want := range map[string]string{"create a; log making b; create b": "logs: making b", "log making a; create a; create b": ""} {
		NewWithT(t).Expect(said(compared(t, kill, "differs", work+"; begin; kill; start; log restarted", work), "logs")).To(Equal(want))
	}
}

func TestTheRunsAreLinedUp(t *testing.T) {
	var got []string
	for _, row := range compared(t, late, "differs", "begin; get in 404!; get a; get a; get in 404!; end", "get in; get a; create out").Rows {
		got = append(got, strings.ReplaceAll(fmt.Sprintf("%v | %v | %s %v %v", row.Here, row.Clean, row.Kind, row.Differs, row.Departs), "configmaps/demo/", ""))
	}
	NewWithT(t).Expect(got).To(Equal([]string{
		"starts | starts |  false false",
		"it begins | <nil> | fault false false",
		"get in -> 404 (2 times) | get in |  true true",
		"get a (2 times) | get a |  false false",
		"it ends | <nil> | fault false false",
		"<nil> | create out |  true false",
	}))
}

func TestLongRunsKeepTheRowsThatDiffer(t *testing.T) {
	reads := func(prefix string) (items string) {
		for i := range 200 {
			items += fmt.Sprintf("get %s%d; ", prefix, i)
		}
		return items
	}
	rows := compared(t, late, "differs", reads("a")+"begin; get in 404!; "+reads("b")+"end", reads("a")+"get in; "+reads("b")+"create out").Rows
	g := NewWithT(t)
	g.Expect(rows).To(HaveLen(80))
	g.Expect(rows[8].Departs).To(BeTrue())
	g.Expect(rows[79]).To(And(HaveField("Here", BeNil()), HaveField("Clean", WithTransform((*result.Act).String, HaveSuffix("/out")))))
}
