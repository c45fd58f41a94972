package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

const (
	maxOrders    = 6
	maxReordered = 6
)

// combine makes orders and pairs, shuffled by the seed, from the passing faults that the programs survived alone.
func combine(survived []candidate, seed int64) []candidate {
	survived = slices.DeleteFunc(slices.Clone(survived), func(c candidate) bool {
		return c.wave == waveLong || c.wave == waveLasting || c.faults[0].Kubeconfig != nil
	})
	slices.SortFunc(survived, func(a, b candidate) int { return cmp.Compare(a.String(), b.String()) })
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var pairs []candidate
	var late []string
	var until *scenario.Trigger
	for i, first := range survived {
		if f := first.faults[0]; f.Late != nil {
			late, until = append(late, f.Late.Object), f.Until
		}
		for _, second := range survived[:i] {
			pairs = append(pairs, candidate{kind: "pair", faults: slices.Concat(second.faults, first.faults), adjust: func(p *plan.Plan) {
				for _, c := range []candidate{first, second} {
					if c.adjust != nil {
						c.adjust(p)
					}
				}
			}})
		}
	}
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	var orders []candidate
	for i := 0; len(late) > 1 && i < 4*maxOrders && len(orders) < maxOrders; i++ {
		random.Shuffle(len(late), func(i, j int) { late[i], late[j] = late[j], late[i] })
		order := slices.Clone(late[:min(len(late), maxReordered)])
		if !slices.ContainsFunc(orders, func(c candidate) bool { return slices.Equal(c.faults[0].Reorder, order) }) {
			ends := *until
			ends.Then = exactly(brief / 10)
			orders = append(orders, candidate{kind: "order", faults: []scenario.Fault{{Reorder: order, Ordered: true, Until: &ends}}})
		}
	}
	return append(orders, pairs...)
}
