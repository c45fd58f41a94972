package result

import (
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
)

// IsSameAs reports whether both are the programs' failure to take the same family of fault in the same dependency, or
// whether each leaves its own object of one resource wrong in the same way.
func (f Flaw) IsSameAs(other Flaw) bool {
	harm := f.harmToDependency()
	return len(f.Trial.Under) > 0 && slices.Equal(f.Trial.Under, other.Trial.Under) || len(harm) > 0 && slices.Equal(harm, other.harmToDependency())
}

// harmToDependency returns the flaw's findings without their object's name, or nil unless all are about the one
// object that the fault is in.
func (f Flaw) harmToDependency() []string {
	if len(f.Trial.Under) != 1 {
		return nil
	}
	weakness := plan.ParseWeakness(f.Trial.Under[0])
	resource, _, _ := strings.Cut(weakness.Dependency, "/")
	var harm []string
	for _, finding := range f.Trial.Findings {
		if !slices.Contains(f.IDs, finding.ID) {
			continue
		}
		if finding.Object != weakness.Dependency {
			return nil
		}
		harm = append(harm, strings.Join([]string{string(weakness.Family), resource, finding.Rule, finding.Field}, " "))
	}
	slices.Sort(harm)
	return harm
}

// Together returns the flaws with each later way in which one shows under the first.
func Together(flaws []Flaw) []Flaw {
	together := []Flaw{}
	for _, flaw := range flaws {
		i := slices.IndexFunc(together, flaw.IsSameAs)
		if i < 0 {
			together = append(together, flaw)
		} else {
			together[i].Also = append(together[i].Also, flaw)
		}
	}
	return together
}
