package cli

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
)

// assignments is --set or --image. Unlike pflag's own map, it leaves commas and quotes in a value alone.
type assignments map[string]string

func (a assignments) String() string { return "" }
func (a assignments) Type() string   { return "NAME=VALUE" }

func (a assignments) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("write NAME=VALUE")
	}
	a[name] = value
	return nil
}

// count is a number from 1 up.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "N" }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("give a whole number from 1 up")
	}
	*c = count(n)
	return nil
}

// choice is one of a few words.
type choice struct {
	value   *string
	name    string
	allowed []string
}

var (
	clusterTypes = []string{scenario.Embedded, scenario.KindCluster, scenario.Existing}
	clocks       = []string{scenario.RealClock, scenario.SkipClock}
)

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return c.name }

func (c choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return errors.New("use one of " + strings.Join(c.allowed, ", "))
	}
	*c.value = text
	return nil
}

// limit is a duration above zero.
type limit time.Duration

func (l *limit) String() string { return "" }
func (l *limit) Type() string   { return "DURATION" }

func (l *limit) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("give a duration with its unit, like 30s or 5m")
	}
	*l = limit(duration)
	return nil
}

func kubernetesFlag(command *cobra.Command, version *string) {
	command.Flags().StringVar(version, "kubernetes", "", "the Kubernetes `VERSION`, such as 1.33 or 1.34.3")
}

func setFlag(command *cobra.Command, options *harness.Options, meaning string) {
	options.Set = map[string]string{}
	command.Flags().Var(assignments(options.Set), "set", meaning+"; may be repeated")
}

// scenarioFlags are those that decide which scenarios are meant, and what they say.
func scenarioFlags(command *cobra.Command, options *harness.Options) {
	setFlag(command, options, "override one of the scenarios' vars")
	command.Flags().StringVar(&options.LabelFilter, "label-filter", "", "select scenarios by an `EXPR` over their labels and names, such as 'certs && !slow'")
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
}

// manifestFlags are those that add to a scenario, or stand in for one. They must follow scenarioFlags.
func manifestFlags(command *cobra.Command, options *harness.ExploreOptions) {
	flags := command.Flags()
	flags.StringArrayVarP(&options.Setup, "filename", "f", nil, "a `PATH` of manifests that are there first; may be repeated")
	flags.StringArrayVar(&options.Apply, "apply", nil, "a `PATH` of manifests to apply before a gate, after an operator's first request, or once the workloads are available; may be repeated")
	flags.StringVar(&options.Chart, "chart", "", "the `PATH` of a Helm chart to install, or oci://REGISTRY/NAME:VERSION")
	flags.StringArrayVar(&options.Values, "values", nil, "a `FILE` of values for the chart; may be repeated")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the `NAME` of the chart's namespace")
	flags.Lookup("set").Usage = "override one of the scenario's vars, or without a scenario one of the chart's values; may be repeated"
}

// clusterFlags are those that override what the scenarios say of their cluster.
func clusterFlags(command *cobra.Command, options *harness.Options) {
	flags := command.Flags()
	options.Images = map[string]string{}
	flags.Var(assignments(options.Images), "image", "what runs in the pods with an image: go:FOLDER, an executable, host, an archive or pull; may be repeated")
	flags.Var(choice{&options.Cluster, "TYPE", clusterTypes}, "cluster", "embedded (the default), kind or existing")
	flags.Var(choice{&options.Clock, "CLOCK", clocks}, "clock", "real, or skip for a clock that jumps ahead whenever everything sleeps")
	kubernetesFlag(command, &options.Kubernetes)
	flags.StringVar(&options.KindConfig, "kind-config", "", "a kind config `FILE`")
	flags.Var((*count)(&options.TimeScale), "time-scale", "multiply every timeout, for a slow machine")
}

// runningFlags are those of every command that starts a cluster.
func runningFlags(command *cobra.Command, options *harness.Options) {
	flags := command.Flags()
	flags.StringVar(&options.KindImage, "kind-image", "", "the `IMAGE` of kind's nodes")
	flags.StringVar(&options.Context, "context", "", "the `NAME` of the existing cluster's context in your kubeconfig")
	flags.StringSliceVar(&options.PassEnv, "pass-env", nil, "give local programs the environment variable `NAME`, which may hold *; may be repeated")
	flags.BoolVar(&options.Keep, "keep", false, "leave each trial's ${work} in its folder, and a kind cluster running")
}

// trialFlags are those of every command that runs trials.
func (s *session) trialFlags(command *cobra.Command, options *harness.Options) {
	flags := command.Flags()
	clusterFlags(command, options)
	runningFlags(command, options)
	flags.Var((*count)(&options.Parallel), "parallel", "how many control planes to run trials on (default: one for every four trials, up to three for each core, or one on the skipping clock; only one with real nodes or fixed ports)")
	flags.BoolVar(&options.Strict, "strict", false, "make findings of warnings")
	s.outputFlags(command, &options.Out, harness.DefaultOut)
}

func (s *session) outputFlags(command *cobra.Command, out *string, byDefault string) {
	command.Flags().StringVar(out, "out", byDefault, "the `DIR` for results")
	command.Flags().BoolVar(&s.asJSON, "json", false, "print the result as JSON, and all else on standard error")
}

// seedFlags returns the function that picks a seed if none was given.
func seedFlags(command *cobra.Command, options *harness.Options, meaning string) (pick func()) {
	command.Flags().Int64Var(&options.Seed, "seed", 0, meaning+"; without it one is picked and printed")
	command.Flags().StringVar(&options.Shard, "shard", "", "run part I of N, written `I/N` and counting from 1")
	return func() {
		if !command.Flags().Changed("seed") {
			options.Seed = 1 + rand.Int64N(1_000_000)
		}
	}
}

func knownFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVar(paths, "known", nil, "a `PATH` of scenarios with a knownFailure, or of earlier results, whose findings do not cause exit 1; may be repeated")
}
