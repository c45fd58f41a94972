package strategy

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/tardy/tardy/harness/scenario"
)

const (
	maxOrders    = 6
	maxReordered = 6
)

// Combined makes orders and pairs, shuffled by the seed, from the brief faults that the programs survived alone.
func Combined(survived []Candidate, seed int64) []Candidate {
	survived = slices.DeleteFunc(slices.Clone(survived), func(c Candidate) bool {
		return c.Wave >= waveLong || c.Faults[0].Lasting() || c.MustFail != ""
	})
	slices.SortFunc(survived, func(a, b Candidate) int { return cmp.Compare(a.String(), b.String()) })
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	shuffled := pairs(survived, random)
	all := append(orders(survived, random), shuffled...)
	markAmbiguous(all)
	return all
}

func pairs(survived []Candidate, random *rand.Rand) []Candidate {
	var all []Candidate
	for i, second := range survived {
		for _, first := range survived[:i] {
			all = append(all, Candidate{
				Kind: "pair", Faults: slices.Concat(first.Faults, second.Faults), Expect: slices.Concat(first.Expect, second.Expect),
				DefaultRecovery: first.DefaultRecovery || second.DefaultRecovery,
			})
		}
	}
	random.Shuffle(len(all), reflect.Swapper(all))
	return all
}

func orders(survived []Candidate, random *rand.Rand) []Candidate {
	var late []string
	var until scenario.Trigger
	for _, c := range survived {
		if c.Faults[0].Late != nil {
			late = append(late, c.Faults[0].Late.Object)
			until = *c.Faults[0].Until
		}
	}
	if len(late) < 2 {
		return nil
	}
	until.Then = exactly(brief / 10)
	var all []Candidate
	for try := 0; try < 4*maxOrders && len(all) < maxOrders; try++ {
		random.Shuffle(len(late), reflect.Swapper(late))
		order := slices.Clone(late[:min(len(late), maxReordered)])
		if !slices.ContainsFunc(all, func(c Candidate) bool { return slices.Equal(c.Faults[0].Reorder, order) }) {
			all = append(all, Candidate{Kind: "order", Faults: []scenario.Fault{{Reorder: order, Ordered: true, Until: &until}}})
		}
	}
	return all
}
