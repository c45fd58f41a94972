package endstate_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// way plays the changes of one run. Its number makes the values that are random.
type way struct {
	*testing.T
	number int
	now    time.Duration
	watch  *endstate.Watch
	mirror *object.Mirror
}

func newWay(t *testing.T, number int) *way {
	table := names.New(nil)
	w := &way{T: t, number: number, watch: endstate.NewWatch(table), mirror: object.NewMirror(object.NewCatalog(object.Builtin()))}
	w.mirror.Listen(nil, func(update object.Update) {
		if update.Old == nil {
			table.Observe(&trace.Event{Type: trace.Change, Verb: "create", Object: update.ID, GenerateName: update.New.GetGenerateName()})
		}
		w.watch.ObserveChange(update, w.now)
	})
	return w
}

// do has a program, or with "" somebody else, create, update or delete an object.
func (w *way) do(program, verb, text string) {
	o := &object.Object{}
	err := yaml.Unmarshal([]byte(text), o)
	if err != nil {
		w.Fatal(err)
	}
	id, _ := w.mirror.Catalog.Identify(o)
	w.mirror.Apply(object.Change{Object: o, Deleted: verb == "delete"})
	if program != "" {
		w.watch.Observe(trace.Event{Type: trace.Commit, Program: program, Verb: verb, Object: id, Code: map[bool]int{true: 201, false: 200}[verb == "create"]})
	}
}

// writes creates an object in its first version, and updates it to the others.
func (w *way) writes(version func(string) string, values ...string) {
	for i, value := range values {
		w.do("op", map[bool]string{true: "create", false: "update"}[i == 0], version(value))
	}
}

func (w *way) password(n int) string { return fmt.Sprintf("password-%d-%d", w.number, n) }

func secret(value string) string {
	return thing("Secret", "s", "", fmt.Sprintf("data: {k: %q}", base64.StdEncoding.EncodeToString([]byte(value))))
}

func config(value string) string {
	return thing("ConfigMap", "c", "", fmt.Sprintf("data: {k: %q}", value))
}

func scaled(replicas string) string {
	return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: n1, name: db}, spec: {replicas: " + replicas + "}}"
}

func addressed(ip string) string {
	return thing("Service", "lb", "", "status: {loadBalancer: {ingress: [{ip: "+ip+"}]}}")
}

func generated(kind string) func(string) string {
	return func(suffix string) string { return thing(kind, "x-"+suffix, "generateName: x-", "") }
}

func TestHarms(t *testing.T) {
	owner := thing("ServiceAccount", "owner", "uid: "+uid(1), "")
	terminating := thing("ServiceAccount", "owner", "uid: "+uid(1)+`, deletionTimestamp: "2030-01-01T00:00:00Z"`, "")
	child := thing("ConfigMap", "child", "ownerReferences: [{uid: "+uid(1)+"}]", "")
	writes := func(version func(string) string, values ...string) func(*way) {
		return func(w *way) { w.writes(version, values...) }
	}
	remade := func(text, deleter string) func(*way) {
		return func(w *way) {
			w.do("op", "create", text)
			w.do(deleter, "delete", text)
			w.do("op", "create", text)
		}
	}
	made := func(texts ...string) func(*way) {
		return func(w *way) {
			for _, text := range texts {
				w.do("op", "create", text)
			}
		}
	}
	orphaned := func(finalizer string, makesChild bool) func(*way) {
		return func(w *way) {
			w.do("", "create", owner)
			w.do("", "update", terminating)
			w.do(finalizer, "update", terminating)
			w.do("", "delete", terminating)
			if makesChild {
				w.do("op", "create", child)
			}
		}
	}
	once := func(w *way) { w.writes(secret, w.password(1)) }
	twice := func(w *way) { w.writes(secret, w.password(1), w.password(2)) }
	account := thing("ServiceAccount", "a", "", "")
	for name, c := range map[string]struct {
		clean, faulted func(*way)
		edits          int
		// want has each deed, with a question mark if it is minor.
		want string
	}{
		"a Secret that is deleted and made again":   {made(secret("a")), remade(secret("a"), "op"), 0, "deletes"},
		"one that the clean runs delete too":        {remade(secret("a"), "op"), remade(secret("a"), "op"), 0, ""},
		"one that they leave to the collector":      {remade(secret("a"), ""), remade(secret("a"), "op"), 0, ""},
		"one that somebody else deletes":            {made(secret("a")), remade(secret("a"), ""), 0, ""},
		"one that no clean run ends with":           {made(), remade(secret("a"), "op"), 0, ""},
		"a pod that is tried again":                 {made(thing("Pod", "p", "", "")), remade(thing("Pod", "p", "", ""), "op"), 0, ""},
		"an object that may be only a request":      {made(account), remade(account, "op"), 0, "?deletes"},
		"a password that is replaced":               {once, twice, 0, "replaces"},
		"one that the clean runs replace too":       {twice, twice, 0, ""},
		"a value that follows from the inputs":      {writes(secret, "b"), writes(secret, "a", "b"), 0, ""},
		"a random value that grows with them":       {once, func(w *way) { w.writes(secret, w.password(1), w.password(1)+" and more") }, 0, ""},
		"a random value in a ConfigMap":             {func(w *way) { w.writes(config, w.password(1)) }, func(w *way) { w.writes(config, w.password(1), w.password(2)) }, 0, "?replaces"},
		"an address that is replaced":               {writes(addressed, "192.0.2.1"), writes(addressed, "192.0.2.1", "192.0.2.2"), 0, "replaces"},
		"one that is a sibling's in the clean runs": {writes(func(ip string) string { return strings.Replace(addressed(ip), "name: lb", "name: other", 1) }, "192.0.2.1", "192.0.2.2"), writes(addressed, "192.0.2.1", "192.0.2.2"), 0, ""},
		"another address from the start":            {writes(addressed, "192.0.2.1"), writes(addressed, "192.0.2.2"), 0, ""},
		"data that is emptied and restored":         {writes(config, "a"), writes(config, "a", "", "a"), 0, "takes-back"},
		"data that is empty only at first":          {writes(config, "a"), writes(config, "", "a"), 0, ""},
		"data that goes back in the clean runs":     {writes(config, "a", "b", "a"), writes(config, "a", "b", "a"), 0, ""},
		"data that two steps in a row change":       {writes(config, "a"), writes(config, "a", "b", "a"), 2, ""},
		"a workload that is scaled away and back":   {writes(scaled, "3"), writes(scaled, "3", "0", "3"), 0, "takes-back"},
		"a second Secret with a generated name":     {made(generated("Secret")("bcdfg")), made(generated("Secret")("bcdfg"), generated("Secret")("hjklm")), 0, "duplicates"},
		"a second pod":                              {made(generated("Pod")("bcdfg")), made(generated("Pod")("bcdfg"), generated("Pod")("hjklm")), 0, ""},
		"a child for an owner that it saw off":      {orphaned("op", false), orphaned("op", true), 0, "orphans"},
		"a child for one that its cache may show":   {orphaned("", false), orphaned("", true), 0, "?orphans"},
		"a child that the clean runs make as well":  {orphaned("op", true), orphaned("op", true), 0, ""},
		"a password that is renewed in its time": {once, func(w *way) {
			once(w)
			w.now = time.Hour
			w.do("op", "update", secret(w.password(2)))
		}, 0, ""},
		"a certificate from before the steps": {once, func(w *way) {
			twice(w)
			w.watch.Observe(trace.Event{Type: trace.Change, Object: object.Secrets.ID("n1", "s"), Certificate: true})
		}, 0, "?replaces"},
	} {
		var states []endstate.State
		for number := range 2 {
			w := newWay(t, number)
			c.clean(w)
			states = append(states, w.watch.Clean(w.mirror))
		}
		w := newWay(t, 2)
		c.faulted(w)
		var got []string
		for _, harm := range w.watch.Harms(endstate.NewBaseline(states...), c.edits) {
			got = append(got, map[bool]string{true: "?"}[harm.Minor]+string(harm.Deed))
			if harm.Program != "op" || strings.Contains(harm.Text, "password-") {
				t.Errorf("%s: got %+v", name, harm)
			}
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatIsStillAsBeforeAnUnseenStateIsMinor(t *testing.T) {
	at := func(name, field string) endstate.Difference {
		return endstate.Difference{Place: trace.Place{Object: object.ConfigMaps.ID("n1", name), Field: field}, Text: name + field}
	}
	got := endstate.MinorIfUnchanged([]endstate.Difference{at("a", "data.x"), at("a", "data.y"), at("b", "")}, []endstate.Difference{at("a", "data.y")})
	if got[0] != at("a", "data.y") || !got[1].Minor || !got[2].Minor {
		t.Errorf("got %+v", got)
	}
}
