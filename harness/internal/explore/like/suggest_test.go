package like

import (
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

const setup = `
clock: skip
operators: [{name: app, run: "true"}]
setup:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
     spec: {group: example.com, names: {plural: widgets, kind: Widget}, scope: Namespaced, versions: [{name: v1, served: true, storage: true}]}}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: checks},
     webhooks: [{name: check.example.com, clientConfig: {service: {namespace: shop, name: app}}}]}
`

// suggested returns the plans that the log puts first for a program with a few dependencies, whose clean runs print a line.
func suggested(t *testing.T, l *Log, clean string, kinds ...string) (plans []string) {
	p := plantest.Draw(t, setup, nil)
	manifests, err := manifest.Load(p)
	if err != nil {
		t.Fatal(err)
	}
	profile := learn.Profile{
		Objects: []*learn.Use{{ID: object.ConfigMaps.ID("shop", "stock")}, {ID: object.ConfigMaps.ID("shop", "prices")}},
		Writes: []scenario.Request{
			{Program: "app", Verb: "create", Resource: "secrets", Namespace: "shop", Name: "key"},
			{Program: "app", Verb: "patch", Resource: "services", Namespace: "shop", Name: "web"},
		},
		Leaders: []learn.Leader{{Program: "app"}}, Callers: []string{"app"}, LookUps: []string{"app"},
	}
	events := []trace.Event{{Type: trace.Log, Message: clean}}
	for _, id := range []object.ID{object.Namespaces.ID("", "shop"), object.Secrets.ID("shop", "unread"), {Resource: object.RoleBindings, Namespace: "shop", Name: "app"}} {
		events = append(events, trace.Event{Type: trace.Change, Verb: "create", Object: id})
	}
	l.AddClean(p, events)
	learned := strategy.Single(p, profile, kinds...)
	ordered := l.Order(learned, l.Further(p, profile, manifests, kinds), manifests)
	for i, c := range ordered {
		isLearned := slices.ContainsFunc(learned, func(other strategy.Candidate) bool { return other.String() == c.String() })
		if c.Suggested && i != len(plans) || !c.Suggested && !isLearned {
			t.Errorf("%s is out of place", c)
		}
		if c.Suggested {
			plans = append(plans, c.String())
		}
	}
	for _, c := range learned {
		if !slices.ContainsFunc(ordered, func(other strategy.Candidate) bool { return other.String() == c.String() }) {
			t.Errorf("%s is lost", c)
		}
	}
	return plans
}

func TestTheFirstPlanOfEachClue(t *testing.T) {
	for line, want := range map[string]string{
		missing:                            "late configmaps/shop/prices for 1s",
		"gave up on the prices":            "late configmaps/shop/prices for 1s",
		`secrets "key" already exists`:     "lose create secrets/shop/key by app",
		"leader election lost":             "pause app at update leases by app",
		"lookup db: no such host":          "dnsDown app for 1s",
		`configmaps "elsewhere" not found`: "",
		vague:                              "",
		`secrets "unread" not found`:       "late secrets/shop/unread for 1s",
		`User "system:serviceaccount:shop:app" cannot get resource "pods"`: "late rolebindings/shop/app for 1s",
		`no matches for kind "Widget"`:                                     "unserved crd/widgets.example.com for 1s",
		"x509: certificate has expired":                                    "rotateCA cluster",
		"too many requests":                                                "reject create secrets by app with 429",

		`failed calling webhook "check.example.com"`:              "webhookDown checks for 1s",
		`User "system:kube-scheduler" cannot get resource "pods"`: "",
		`failed calling webhook "other.example.com"`:              "",
		`Operation cannot be fulfilled on services "web"`:         "reject patch services/shop/web by app with 409",
		"in namespace shop because it is being terminated":        "lingers namespaces/shop for 8s",
		"couldn't get resource list for other.example.org/v1: x":  "unserved other.example.org/v1 for 1s",
		"couldn't get resource list for -.-/v1: x":                "",
		"couldn't get resource list for apps/v1: x":               "",
	} {
		got := append(suggested(t, logOf(t, line), ""), "")
		if got[0] != want {
			t.Errorf("%s: got %q, want %q first", line, got, want)
		}
	}
}

func TestNothingIsSuggestedByACleanRunsErrorNorAgainstTheUsersChoice(t *testing.T) {
	got := slices.Concat(
		suggested(t, logOf(t, "10:11:12 "+missing), missing),
		suggested(t, logOf(t, `Operation cannot be fulfilled on services "db"`, `secrets "unread" not found`, "too many requests"), "", "kill"))
	if len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestAnErrorOfTheCleanRunsIsAClueInAnotherLine(t *testing.T) {
	l := logOf(t, `waiting: secrets "unread" not found`, `giving up: secrets "unread" not found`)
	got := suggested(t, l, `waiting: secrets "unread" not found`)
	if len(got) == 0 || got[0] != "late secrets/shop/unread for 1s" || l.leads[0].at.Line != 2 {
		t.Errorf("got %q from %v", got, l.leads)
	}
}

func TestOnlyAnExactClueIsWorthAFaultOfMinutes(t *testing.T) {
	isLong := func(plan string) bool { return strings.HasSuffix(plan, "m0s") }
	exact, inexact := suggested(t, logOf(t, missing), ""), suggested(t, logOf(t, `User "app" cannot get resource "pods"`), "")
	if exact[len(exact)-1] != "late configmaps/shop/prices for 10m0s" || len(inexact) == 0 || slices.ContainsFunc(inexact, isLong) {
		t.Errorf("got %q and %q", exact, inexact)
	}
}

func TestAClueThatNamesNothingComesLastAndHoldsNoMatchUp(t *testing.T) {
	l := logOf(t, "leader election lost", missing)
	plans := suggested(t, l, "")
	trial := printing(t, "trial", missing)
	l.Review(trial)
	if !strings.HasPrefix(plans[1], "late ") || !slices.Contains(plans, "pause app at update leases by app") {
		t.Errorf("got %q", plans)
	}
	if !l.IsAnswered([]result.Flaw{{Trial: trial.Trial}}, func(plan string) bool { return plan == plans[0] }) {
		t.Error("the search goes on")
	}
}

func TestAMatchWaitsForTheCluesThatItLacks(t *testing.T) {
	l := logOf(t, missing, `configmaps "stock" not found`)
	plans := suggested(t, l, "")
	if plans[1] != "late configmaps/shop/stock for 1s" {
		t.Errorf("the clues do not take turns: %q", plans)
	}
	trial := printing(t, "trial", missing)
	l.Review(trial)
	isAnsweredAfter := func(count int) bool {
		return l.IsAnswered([]result.Flaw{{Trial: trial.Trial}}, func(plan string) bool { return slices.Contains(plans[:count], plan) })
	}
	if isAnsweredAfter(1) || !isAnsweredAfter(2*firstTries) {
		t.Error("it is to wait for the other clue's first plans, and no longer")
	}
}
