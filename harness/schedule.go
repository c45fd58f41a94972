package harness

import (
	"cmp"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

const maxSeeds = scenario.MaxSeeds

func (o Options) seedsOf(s load.Loaded) int64 { return int64(cmp.Or(o.Seeds, s.Seeds, 1)) }

// schedule lists this shard's trials, each scenario's together so that they share the cluster's checkpoint.
func schedule(scenarios []load.Loaded, options Options) ([]job, error) {
	shard, shards, err := parseShard(options.Shard)
	switch {
	case err != nil:
		return nil, err
	case options.Seeds < 0 || options.Seeds > maxSeeds:
		return nil, input.Errorf("--seeds is %d; give a count from 1 to %d", options.Seeds, maxSeeds)
	case options.Seed > math.MaxInt64-maxSeeds:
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
				jobs = append(jobs, job{subject, seed, func(p *plan.Plan) []string { return arguments(subject.Loaded, options, p) }})
			}
		}
	}
	return jobs, nil
}

func parseShard(text string) (shard, shards int64, err error) {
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

// arguments returns those that run one trial of the scenario, but for the values that may not be written down.
func arguments(s load.Loaded, options Options, p *plan.Plan) []string {
	words := []string{"run", portable(s.File())}
	if s.Shared {
		words = append(words, "--label-filter", s.Name)
	}
	words = append(words, "--seed", strconv.FormatInt(p.Seed, 10))
	for _, name := range slices.Sorted(maps.Keys(options.Set)) {
		_, declared := s.Vars[name]
		if declared && p.IsHarmless(name) {
			words = append(words, "--set", name+"="+options.Set[name])
		}
	}
	for _, name := range options.PassEnv {
		words = append(words, "--pass-env", name)
	}
	for _, name := range slices.Sorted(maps.Keys(options.Images)) {
		words = append(words, "--image", name+"="+portableImage(options.Images[name]))
	}
	if s.Seeds > 1 {
		words = append(words, "--seeds", "1")
	}
	if options.Strict {
		words = append(words, "--strict")
	}
	if options.NoFaults {
		words = append(words, "--no-faults")
	}
	return words
}

// portableImage leaves a value that is no path as it is, and keeps a path from being taken for a command on PATH.
func portableImage(value string) string {
	folder, isGo := strings.CutPrefix(value, "go:")
	if isGo {
		return "go:" + portableImage(folder)
	}
	path := checkout.Locate(value)
	_, err := os.Stat(path)
	if err != nil || value == "host" || value == "pull" {
		return value
	}
	path = checkout.Portable(path)
	if strings.Contains(path, "/") {
		return path
	}
	return "./" + path
}
