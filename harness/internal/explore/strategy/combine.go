package strategy

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/tardy/tardy/harness/scenario"
)

// The kinds of candidate that are made of others.
const (
	pair  = "pair"
	order = "order"
)

const (
	maxOrders    = 6
	maxReordered = 6
)

// Combined makes orders and pairs, shuffled by the seed, from the brief faults that the programs survived alone.
func Combined(survived []Candidate, seed int64) []Candidate {
	survived = slices.DeleteFunc(slices.Clone(survived), func(c Candidate) bool { return !c.combines() })
	slices.SortFunc(survived, func(a, b Candidate) int { return cmp.Compare(a.String(), b.String()) })
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	shuffled := pairs(survived, random)
	all := append(orders(survived, random), shuffled...)
	markAmbiguous(all)
	return all
}

// combines reports whether it is one brief fault, which is quick enough to be tried with others.
func (c Candidate) combines() bool {
	return len(c.Parts) == 0 && c.Life == "" && c.Wave < waveLong && !c.Faults[0].Lasting() && c.MustFail == ""
}

func pairs(survived []Candidate, random *rand.Rand) []Candidate {
	var all []Candidate
	for i, second := range survived {
		for _, first := range survived[:i] {
			if first.goesWith(second) {
				all = append(all, pairOf(first, second))
			}
		}
	}
	random.Shuffle(len(all), reflect.Swapper(all))
	return all
}

// goesWith is false for the same fault with two endings, of which the first to act would keep the other from firing.
func (c Candidate) goesWith(other Candidate) bool {
	one := c.Faults[0]
	two := other.Faults[0]
	return one.String() != two.String() || !reflect.DeepEqual(one.From, two.From) || !slices.Equal(one.Fields, two.Fields)
}

func pairOf(first, second Candidate) Candidate {
	return Candidate{
		Kind: pair, Faults: slices.Concat(first.Faults, second.Faults), Expect: slices.Concat(first.Expect, second.Expect),
		DefaultRecovery: first.DefaultRecovery || second.DefaultRecovery, Parts: []string{first.String(), second.String()},
		Stretch: max(first.Stretch, second.Stretch), EndsOtherwise: first.EndsOtherwise || second.EndsOtherwise,
	}
}

func orders(survived []Candidate, random *rand.Rand) []Candidate {
	late := slices.DeleteFunc(slices.Clone(survived), func(c Candidate) bool { return c.Faults[0].Late == nil || c.Faults[0].Until.Step != "" })
	if len(late) < 2 {
		return nil
	}
	var all []Candidate
	for try := 0; try < 4*maxOrders && len(all) < maxOrders; try++ {
		random.Shuffle(len(late), reflect.Swapper(late))
		added := orderOf(late[:min(len(late), maxReordered)])
		if !slices.ContainsFunc(all, func(c Candidate) bool { return slices.Equal(c.Parts, added.Parts) }) {
			all = append(all, added)
		}
	}
	return all
}

func orderOf(late []Candidate) Candidate {
	until := *late[0].Faults[0].Until
	until.Then = exactly(brief / 10)
	c := Candidate{Kind: order, Faults: []scenario.Fault{{Ordered: true, Until: &until}}}
	for _, part := range late {
		c.Faults[0].Reorder = append(c.Faults[0].Reorder, part.Faults[0].Late.Object)
		c.Parts = append(c.Parts, part.String())
	}
	return c
}

// Recombined makes a pair or an order again from its Kind and its Parts, if those are all among the candidates.
func Recombined(singles []Candidate, kind string, parts []string) (Candidate, bool) {
	var found []Candidate
	for _, name := range parts {
		i := slices.IndexFunc(singles, func(c Candidate) bool { return c.String() == name })
		if i < 0 || kind == order && singles[i].Faults[0].Late == nil {
			return Candidate{}, false
		}
		found = append(found, singles[i])
	}
	var c Candidate
	switch {
	case kind == pair && len(found) == 2:
		c = pairOf(found[0], found[1])
	case kind == order && len(found) > 0:
		c = orderOf(found)
	}
	c.brief = Describe(c.Faults)
	return c, len(c.Faults) > 0
}

// HasSameParts reports whether both are the same pair, or the same order.
func (c Candidate) HasSameParts(other Candidate) bool {
	return len(c.Parts) > 0 && c.Kind == other.Kind && slices.Equal(c.Parts, other.Parts)
}
