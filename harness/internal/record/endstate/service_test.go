package endstate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// rolled plays a story of pods. In it, +a is the pod a turning Ready, -a the operator deleting it, ~a somebody else doing so, and
// !a its beginning to terminate. A pod whose name is in capitals has another image, and each pod a tag of its own. +a/x has the
// owner x, and =x is the operator writing that. Pods are quick until the word |, if there is one.
func rolled(t *testing.T, story string) *way {
	w := newWay(t, 0)
	owners := map[string][]object.ID{
		"x": {{Resource: "dbs.example.com", Namespace: "n1", Name: "x"}}, "y": {{Resource: "dbs.example.com", Namespace: "n1", Name: "y"}},
		"r": {{Resource: "replicasets.apps", Namespace: "n1", Name: "r"}}, "s": {{Resource: "replicasets.apps", Namespace: "n1", Name: "s"}},
		"j": {{Resource: "jobs.batch", Namespace: "n1", Name: "j"}},
	}
	name, owner, isSlow := "", "", !strings.Contains(story, "|")
	w.mirror.Listen(nil, func(update object.Update) { w.watch.ObserveIdlePod(update, owners[owner], isSlow) })
	for i, word := range strings.Fields(story) {
		name, owner, _ = strings.Cut(word[1:], "/")
		image := "app"
		if name != strings.ToLower(name) {
			image = "other"
		}
		pod := func(metadata string) string {
			return thing("Pod", name, metadata, fmt.Sprintf(`spec: {containers: [{image: "%s:%d"}]}, status: {conditions: [{type: Ready, status: "True"}]}`, image, i))
		}
		switch word[0] {
		case '+':
			w.do("", "create", pod(""))
		case '-':
			w.do("op", "delete", pod(""))
		case '~':
			w.do("", "delete", pod(""))
		case '|':
			isSlow = true
		case '=':
			w.watch.Observe(trace.Event{Type: trace.Commit, Program: "op", Verb: "patch", Object: owners[name][0]})
		case '!':
			w.do("", "update", pod(`deletionTimestamp: "2030-01-01T00:00:00Z"`))
		}
	}
	return w
}

func TestPodsOutOfService(t *testing.T) {
	const oneByOne, together = "+a +b -a +a -b +b", "+a +b -a -b +a +b"
	const twoDown = "op has 2 pods of app in namespaces/n1 out of service at once; in a clean run it has at most 1"
	for name, c := range map[string]struct{ clean, faulted, want string }{
		"two where the clean runs have one":        {oneByOne, together, twoDown},
		"one, in another order and more often":     {oneByOne, "+a +b -b +b -a +a -b +b", ""},
		"two where the clean runs have two":        {together, together, ""},
		"a pod that is Ready while it terminates":  {oneByOne, "+a +b !a -b +b -a +a", twoDown},
		"replacements with other names":            {oneByOne, "+a +b -a -b +c +d", twoDown},
		"two of different applications":            {"+a +B -a +a -B +B", "+a +B -a -B +a +B", ""},
		"two of different custom resources":        {"+a/x +b/y -a +a/x -b +b/y", "+a/x +b/y -a -b +a/x +b/y", ""},
		"two of one custom resource":               {"+a/x +b/x -a +a/x -b +b/x", "+a/x +b/x -a -b +a/x +b/x", strings.Replace(twoDown, "namespaces/n1", "dbs/n1/x", 1)},
		"two of workloads that it scales":          {"+a/r +b/s ~a +a/r ~b +b/s", "+a/r +b/s =r ~a ~b +a/r +b/s", twoDown},
		"two while it writes another workload":     {"+a/r +b/r ~a +a/r ~b +b/r", "+a/r +b/r =s ~a ~b +a/r +b/r", ""},
		"two of a Job":                             {"+a/j +b/j -a/j +a/j -b/j +b/j", "+a/j +b/j -a/j -b/j +a/j +b/j", ""},
		"two while pods are still quick":           {"+a +b | -a +a", together + " | -a +a", ""},
		"two although the install had two down":    {together + " | -a +a", together + " | -a -b +a +b", twoDown},
		"two that no program has a hand in":        {"+a +b ~a +a ~b +b", "+a +b ~a ~b +a +b", ""},
		"pods that the clean runs never replace":   {"+a +b", together, ""},
		"a scale-down before the rollout":          {oneByOne + " +c -c", "+a +b +c -c -a +a -b +b", ""},
		"a scale-up after it":                      {oneByOne + " +c +d", oneByOne + " +c +d", ""},
		"a surge that comes and goes beside it":    {oneByOne, "+a +b +c +d -c -d -a +a +c +d -c -d -b +b", ""},
		"two although there was a surge before it": {oneByOne, "+a +b +c -c -a -b +a +b", twoDown},
	} {
		clean := rolled(t, c.clean)
		var got []string
		for _, harm := range rolled(t, c.faulted).watch.Harms(endstate.NewBaseline(clean.watch.Clean(clean.mirror)), 0) {
			got = append(got, harm.Text)
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
