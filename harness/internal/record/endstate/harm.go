package endstate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Harms returns what programs have done so far that they did in none of the baseline's runs, the grave things first.
// edits is the most patch steps that the plan has between two points of rest. A program may see each patch or only the
// last, so it may rightly take a value back more often than in a clean run.
func (w *Watch) Harms(b *Baseline, edits int) []trace.Harm {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var harms []trace.Harm
	counts, _ := w.deeds.stabilized(w.stable)
	for act, count := range counts {
		if !b.isExcess(act, count, edits) || b.isDoneToASibling(act, counts) {
			continue
		}
		program, id := w.deeds.doer(act, w.stable)
		if program != "" {
			harm := trace.Harm{Place: trace.Place{Object: act.Object, Field: act.Field}, Deed: act.Deed, Program: program}
			w.describe(&harm, id, count, b.most(act.Deed, act))
			harms = append(harms, harm)
		}
	}
	slices.SortFunc(harms, func(a, b trace.Harm) int {
		return cmp.Or(cmp.Compare(fmt.Sprint(a.Minor), fmt.Sprint(b.Minor)), cmp.Compare(a.Text, b.Text))
	})
	return harms
}

// most returns how often a clean run had the act.
func (b *Baseline) most(deed trace.Deed, act Act) (most int) {
	act.Deed = deed
	for _, state := range b.states {
		most = max(most, state.Acts[act])
	}
	return most
}

func (b *Baseline) isExcess(act Act, count, edits int) bool {
	usual := b.most(act.Deed, act)
	// A pod or a Job may simply be tried again.
	isWork := act.Object.Resource == object.Pods.Key() || act.Object.Resource == "jobs.batch"
	switch act.Deed {
	case trace.Deletes:
		return !isWork && b.isInUse(act.Object) && count > b.most(removed, act)
	case trace.Duplicates:
		return !isWork && b.isInUse(act.Object) && usual > 0 && count > usual
	case trace.Disrupts:
		return usual > 0 && count > usual
	case trace.Orphans:
		return usual == 0
	case trace.Replaces:
		return usual == 0 && (act.Field == addressField || b.isRandom(act))
	case trace.TakesBack:
		return count > max(usual, edits-1)
	}
	return false
}

// isDoneToASibling reports whether a clean run does the same as often, counting all objects of the resource. Which of them
// it falls to may be chance, as with the Service that had an address which is then withdrawn.
func (b *Baseline) isDoneToASibling(act Act, counts map[Act]int) bool {
	total := func(counts map[Act]int) (sum int) {
		for other, count := range counts {
			if other.Deed == act.Deed && other.Field == act.Field && other.Object.Resource == act.Object.Resource {
				sum += count
			}
		}
		return sum
	}
	return slices.ContainsFunc(b.states, func(s State) bool { return total(s.Acts) >= total(counts) })
}

// isInUse reports whether every clean run ends with the object, which is therefore no scaffolding.
func (b *Baseline) isInUse(id object.ID) bool {
	return !slices.ContainsFunc(b.states, func(s State) bool { return s.Collections[collectionOf(id)].at(id.Name) == nil })
}

// isRandom reports whether each clean run began with another value there. One that follows from the inputs may rightly
// change as those arrive.
func (b *Baseline) isRandom(act Act) bool {
	firsts := map[string]bool{}
	for _, state := range b.states {
		firsts[state.Firsts[act]] = true
	}
	return len(firsts) == len(b.states) && len(firsts) > 1 && !firsts[""]
}

// describe fills in the text, and says whether the harm is probably harmless.
func (w *Watch) describe(harm *trace.Harm, id object.ID, count, usual int) {
	did, inCleanRun := "", "it does not"
	switch harm.Deed {
	case trace.Deletes:
		did = fmt.Sprintf("deletes %s, which is in use", harm.Object)
		harm.Minor = !holdsState(harm.Object)
	case trace.Duplicates:
		did = fmt.Sprintf("makes one more of %s", harm.Object)
	case trace.Disrupts:
		did = fmt.Sprintf("has %d pods of %s in %s out of service at once", count, harm.Field, harm.Object)
		inCleanRun = fmt.Sprintf("it has at most %d", usual)
	case trace.Orphans:
		owner := w.deeds.owners[id]
		did = fmt.Sprintf("makes %s for %s, which is gone", harm.Object, w.stable(owner))
		// Any controller's cache may still show the owner, and the garbage collector then removes the child.
		harm.Minor = w.deeds.finalizers[owner] != harm.Program
	case trace.Replaces:
		did = fmt.Sprintf("replaces the value of %s in %s", harm.Field, harm.Object)
		// Many operators issue their own webhook's certificate anew at each start.
		harm.Minor = harm.Object.Resource == object.ConfigMaps.Key() || w.ownCertificates[id]
	case trace.TakesBack:
		did = fmt.Sprintf("takes %s in %s back, and restores it later", harm.Field, harm.Object)
	}
	harm.Text = fmt.Sprintf("%s %s; in a clean run %s", harm.Program, did, inCleanRun)
}

// holdsState reports whether an object's deletion loses data, or takes something out of service. Of other resources
// Tardy cannot tell a request that is simply made again.
func holdsState(id object.ID) bool {
	return object.KeepsPods(id.Resource) || slices.Contains([]string{
		object.Secrets.Key(), object.ConfigMaps.Key(), object.Services.Key(), object.Claims.Key(), object.Namespaces.Key(), "persistentvolumes", object.CRDs.Key(),
	}, id.Resource)
}
