package session

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// Lines makes the command lines that run a trial again, in any checkout of its repository. It holds the flags that say
// where trials run.
type Lines []string

// LinesFor returns the Lines of a run with those options.
func LinesFor(o Options) Lines {
	var flags Lines
	for _, flag := range [][2]string{
		{"--cluster", o.Cluster}, {"--kubernetes", o.Kubernetes}, {"--kind-image", o.KindImage}, {"--kind-config", portable(o.KindConfig)},
		{"--context", o.Context}, {"--time-scale", strconv.Itoa(o.TimeScale)}, {"--clock", o.Clock},
	} {
		if flag[1] != "" && flag[1] != "0" {
			flags = append(flags, flag[:]...)
		}
	}
	return flags
}

// Replay returns the line for the trial in a folder.
func (l Lines) Replay(p *plan.Plan, dir string) string { return l.command(p, "replay", portable(dir)) }

// Run returns the line for a scenario that has been written from the plan.
func (l Lines) Run(p *plan.Plan, file string) string { return l.command(p, "run", portable(file)) }

// command also gives the plan the values that were not saved.
func (l Lines) command(p *plan.Plan, words ...string) string {
	line := shellescape.QuoteCommand(slices.Concat([]string{"tardy"}, words, l))
	for _, name := range p.LeftOut() {
		line += fmt.Sprintf(" --set %s=%s", name, wordFor(p.Values[name]))
	}
	return line
}

var shellVariable = regexp.MustCompile(`^[A-Za-z]\w*$`)

// wordFor returns what stands for a secret in a command line. That is the variable of the environment which it most
// likely came from, in a form that stops the shell if it is not set, or else the stand-in.
func wordFor(value string) string {
	// Some variable is bound to have the same value as a short one, such as 1.
	const tooShortToTell = 3
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, has, _ := strings.Cut(entry, "=")
		if has == value && len(value) > tooShortToTell && shellVariable.MatchString(name) {
			return `"${` + name + `:?}"`
		}
	}
	return plan.StandIn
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

// portable returns a path as it is found in any checkout, and keeps it from being taken for a flag.
func portable(path string) string {
	if path == "" {
		return ""
	}
	path = checkout.Portable(path)
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
