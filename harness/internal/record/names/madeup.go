package names

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// MadeUp returns the known patterns, and those of the objects that have another name in each of the traces. Tardy does
// not see a program draw such a name, so only runs side by side can show it.
func MadeUp(known []string, traces ...[]trace.Event) []string {
	patterns := slices.Clone(known)
	// Namespaces come first, since the objects in them can be paired only once those are.
	for _, namespaces := range []bool{true, false} {
		var runs []map[object.ID]bool
		for _, events := range traces {
			runs = append(runs, created(events, patterns))
		}
		for id := range runs[0] {
			if (id.Resource == object.Namespaces.Key()) != namespaces {
				continue
			}
			pattern, found := patternOf(id, runs)
			if found {
				patterns = append(patterns, pattern.Spelled())
			}
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// created returns the stable names of the objects that came to be in a trace.
func created(events []trace.Event, patterns []string) map[object.ID]bool {
	table := New(patterns)
	ids := map[object.ID]bool{}
	for i := range events {
		e := &events[i]
		table.Observe(e)
		if e.Type == trace.Change && e.Verb == "create" && !isBookkeeping(e) {
			ids[table.ID(e.Object)] = true
		}
	}
	return ids
}

// isBookkeeping is true of what the server and Tardy make for themselves.
func isBookkeeping(creation *trace.Event) bool {
	resource := creation.Object.Resource
	return object.IsRoutine(resource) || resource == "ipaddresses.networking.k8s.io" || creation.Labels[object.SentinelLabel] != ""
}

// patternOf pairs an object that only the first run has with the most similar one that only each other run has.
func patternOf(id object.ID, runs []map[object.ID]bool) (pattern object.ID, found bool) {
	count := func(id object.ID) int {
		return len(slices.DeleteFunc(slices.Clone(runs), func(run map[object.ID]bool) bool { return !run[id] }))
	}
	if len(runs) < 2 || count(id) > 1 {
		return id, false
	}
	pattern = id
	for _, run := range runs[1:] {
		best := ""
		for other := range run {
			if other.Resource == id.Resource && other.Namespace == id.Namespace && count(other) == 1 {
				best = slices.MaxFunc([]string{best, common(pattern.Name, other.Name)}, byLength)
			}
		}
		if best == "" {
			return id, false
		}
		pattern.Name = best
	}
	pattern.Name = stars.ReplaceAllString(pattern.Name, "*")
	for other := range runs[0] {
		if count(other) > 1 && pattern.Covers(other) {
			return id, false // it would take an object with a fixed name for one of these
		}
	}
	return pattern, true
}

func byLength(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

var (
	part = regexp.MustCompile(`[^-._]+|.`)
	// stem is the start of a word that is too long to be the same by chance.
	stem = regexp.MustCompile(`^[a-z]{4,}`)
)

// common returns the name with * for each word in which the other differs, or "" if they are not built alike.
func common(name, other string) string {
	ours, theirs := part.FindAllString(name, -1), part.FindAllString(other, -1)
	if len(ours) != len(theirs) {
		return ""
	}
	for i, w := range ours {
		if w == theirs[i] {
			continue
		}
		same := 0
		for same < min(len(w), len(theirs[i])) && w[same] == theirs[i][same] {
			same++
		}
		ours[i] = stem.FindString(w[:same]) + "*"
	}
	return strings.Join(ours, "")
}
