package names_test

import (
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func create(id object.ID) trace.Event {
	return trace.Event{Type: trace.Change, Verb: "create", Object: id}
}

func job(namespace, name string) object.ID {
	return object.ID{Resource: "jobs.batch", Namespace: namespace, Name: name}
}

func TestStringsAreNamedByTheirOrigin(t *testing.T) {
	table := names.New([]string{"jobs.batch/default/migrate-*"})
	pod := create(object.Pods.ID("default", "web-5d8f7c9b4-x7k2p"))
	pod.GenerateName = "web-5d8f7c9b4-"
	pod.Labels = map[string]string{"pod-template-hash": "5d8f7c9b4"}
	member := create(object.Pods.ID("default", "db-0"))
	member.GenerateName = "db-"
	for _, e := range []trace.Event{pod, member, create(job("default", "migrate-default-a1e0"))} {
		table.Observe(&e)
	}
	const uid = "0b1f6c1e-7a35-4c59-9d52-3f0f1f6f8a10"
	o := &object.Object{Object: map[string]any{"metadata": map[string]any{"uid": uid}, "status": map[string]any{"podIP": "10.244.0.5"}}}
	table.Assigned(pod.Object, o)
	for text, want := range map[string]string{
		"web-5d8f7c9b4-x7k2p":           "web-*",
		"held by web-5d8f7c9b4-x7k2p_1": "held by web-*_1",
		"rule-" + uid + ".yaml":         "rule-<the uid of pods/default/web-*>.yaml",
		"https://10.244.0.5:8443":       "https://<the address of pods/default/web-*>:8443",
		"migrate-default-a1e0":          "migrate-*",
		"token-a1e0":                    "token-*",
		// These only look made up, or were there before.
		"db-0": "db-0", "web-https": "web-https", "10.244.0.50": "10.244.0.50", "default": "default", "db-x7k2q": "db-x7k2q",
	} {
		if table.Text(text) != want {
			t.Errorf("%q is named %q; want %q", text, table.Text(text), want)
		}
	}
}

func TestMadeUpNamesShowInRunsSideBySide(t *testing.T) {
	in := func(namespace string, jobs ...string) []trace.Event {
		events := []trace.Event{create(object.Namespaces.ID("", namespace))}
		for _, name := range jobs {
			events = append(events, create(job(namespace, name)))
		}
		return events
	}
	books := func(address, sentinel string) []trace.Event {
		role := create(object.ID{Resource: object.ClusterRoles, Name: sentinel})
		role.Labels = map[string]string{object.SentinelLabel: sentinel}
		return []trace.Event{role, create(object.ID{Resource: "ipaddresses.networking.k8s.io", Name: address})}
	}
	for name, c := range map[string]struct {
		first, second []trace.Event
		want          []string
	}{
		"the same names":             {in("a", "migrate"), in("a", "migrate"), nil},
		"the server's and Tardy's":   {books("10.96.0.7", "tardy-a1e0"), books("10.96.3.9", "tardy-03fe"), nil},
		"a random ending":            {in("a", "migrate-a1e0", "seed-77ab"), in("a", "seed-c0de", "migrate-03fe"), []string{"jobs.batch/a/migrate-*", "jobs.batch/a/seed-*"}},
		"one without a dash":         {in("a", "migrate91e0"), in("a", "migrate03fe"), []string{"jobs.batch/a/migrate*"}},
		"a random namespace":         {in("test-a1e0", "migrate"), in("test-03fe", "migrate"), []string{"namespaces/test-*"}},
		"one that only a run has":    {in("a", "migrate-a1e0"), in("a"), nil},
		"one like a name that stays": {in("a", "migrate-a1e0", "migrate-db"), in("a", "migrate-03fe", "migrate-db"), nil},
	} {
		got := names.MadeUp(nil, c.first, c.second)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
