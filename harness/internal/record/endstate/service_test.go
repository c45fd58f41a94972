package endstate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/endstate"
)

// rolled plays a story of pods. In it, +a is the pod a turning Ready, -a the operator deleting it, ~a somebody else doing so, and
// !a its beginning to terminate. A pod whose name is in capitals has another image, and each pod a tag of its own.
func rolled(t *testing.T, story string) *way {
	w := newWay(t, 0)
	w.mirror.Listen(nil, func(update object.Update) { w.watch.ObserveSlowPod(update) })
	for i, word := range strings.Fields(story) {
		name, image := word[1:], "app"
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
		case '!':
			w.do("", "update", pod(`deletionTimestamp: "2030-01-01T00:00:00Z"`))
		}
	}
	return w
}

func TestPodsOutOfService(t *testing.T) {
	const oneByOne, together = "+a +b -a +a -b +b", "+a +b -a -b +a +b"
	const twoDown = "op has 2 pods of app in namespace n1 out of service at once; in a clean run it has at most 1"
	for name, c := range map[string]struct{ clean, faulted, want string }{
		"two where the clean runs have one":        {oneByOne, together, twoDown},
		"one, in another order and more often":     {oneByOne, "+a +b -b +b -a +a -b +b", ""},
		"two where the clean runs have two":        {together, together, ""},
		"a pod that is Ready while it terminates":  {oneByOne, "+a +b !a -b +b -a +a", twoDown},
		"replacements with other names":            {oneByOne, "+a +b -a -b +c +d", twoDown},
		"two of different applications":            {"+a +B -a +a -B +B", "+a +B -a -B +a +B", ""},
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

func TestOnlyAPodThatComesBackIsReplaced(t *testing.T) {
	for story, want := range map[string]bool{"+a -a +b": true, "+a ~a +a": true, "+a +b -b": false, "+a +b -a": false, "+a -a +B": false} {
		w := rolled(t, story)
		if endstate.NewBaseline(w.watch.Clean(w.mirror)).ReplacesPods() != want {
			t.Errorf("%q: want %v", story, want)
		}
	}
}
