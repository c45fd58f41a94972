package session

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

func (o Options) seedsOf(s load.Loaded) int64 { return int64(cmp.Or(o.Seeds, s.Seeds, 1)) }

// schedule lists this shard's trials, each scenario's together so that they share the cluster's checkpoint.
func schedule(scenarios []load.Loaded, options Options) ([]job, error) {
	shard, shards, err := ParseShard(options.Shard)
	switch {
	case err != nil:
		return nil, err
	case options.Seeds < 0 || options.Seeds > scenario.MaxSeeds:
		return nil, input.Errorf("--seeds is %d; give a count from 1 to %d", options.Seeds, scenario.MaxSeeds)
	case options.Seed > math.MaxInt64-scenario.MaxSeeds:
		return nil, input.Errorf("--seed %d is too large", options.Seed)
	}
	// By name, so that the split does not depend on the order of the paths.
	names := make([]string, len(scenarios))
	for i, s := range scenarios {
		names[i] = s.Name
	}
	slices.Sort(names)
	var jobs []job
	for _, s := range scenarios {
		rank, _ := slices.BinarySearch(names, s.Name)
		subject := &run.Subject{Loaded: s, NoFaults: options.NoFaults, Strict: options.Strict}
		seeds := options.seedsOf(s)
		for i := range seeds {
			seed := options.Seed + i
			if (int64(rank)*seeds+i)%shards == shard-1 {
				jobs = append(jobs, job{subject, seed, func(p *plan.Plan) []string { return arguments(s, options, p) }})
			}
		}
	}
	return jobs, nil
}

// ParseShard reads I/N, or "" for the only shard.
func ParseShard(text string) (shard, shards int64, err error) {
	if text == "" {
		return 1, 1, nil
	}
	first, second, _ := strings.Cut(text, "/")
	shard, shardErr := strconv.ParseInt(first, 10, 32)
	shards, shardsErr := strconv.ParseInt(second, 10, 32)
	if shardErr != nil || shardsErr != nil || shard < 1 || shard > shards {
		return 0, 0, input.Errorf("--shard is %q; write I/N with I from 1 to N, such as 2/4", text)
	}
	return shard, shards, nil
}
