// Package testsuite finds the single tests behind the command of a test step, and builds them once.
package testsuite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/shlex"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Test is one that can be run by itself.
type Test struct {
	Name string
	// Shell runs it, from the step's folder.
	Shell string
}

// Suite is what a command has been found to be.
type Suite struct {
	// Tests is empty for a command that cannot be taken apart, which is then one test.
	Tests []Test
	// Shell runs them all. If it is empty, the command itself does.
	Shell string
	// Notes say where several tests had to be taken for one.
	Notes []string
}

// Store holds the suites of a scenario's test steps, by the steps' names. It is safe for concurrent use.
type Store struct {
	loading, mutex sync.Mutex
	suites         map[string]Suite
}

// All returns the suites that have been loaded.
func (s *Store) All() map[string]Suite {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.suites)
}

// Add takes suites that have been loaded, here or by another process.
func (s *Store) Add(other map[string]Suite) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.suites == nil {
		s.suites = map[string]Suite{}
	}
	maps.Copy(s.suites, other)
}

// Load builds and lists the plan's tests, unless it has already, and refuses an only that names none of them.
func (s *Store) Load(ctx context.Context, p *plan.Plan, onProgress func(phase, detail string)) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	for _, i := range p.Tests() {
		step, path := p.Steps[i], plan.Index("steps", i)
		suite, isLoaded := s.All()[step.Name]
		if !isLoaded {
			onProgress("building and listing the tests", "")
			var err error
			suite, err = find(ctx, p, step)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				return p.Errorf(path+".test", "%s", p.Secrets().Redact(err.Error()))
			}
			s.Add(map[string]Suite{step.Name: suite})
		}
		var names []string
		for _, test := range suite.Tests {
			names = append(names, test.Name)
		}
		switch {
		case step.Only == "" || slices.Contains(names, step.Only):
		case len(names) == 0:
			return p.Errorf(path+".only", "the command is one test, since it is not a plain call of go test, ginkgo or chainsaw test")
		default:
			return p.Errorf(path+".only", "there is no test %q%s", step.Only, input.Suggest(step.Only, names))
		}
	}
	return nil
}

// Program returns what a step runs, once its suite has been loaded.
func (s *Store) Program(step scenario.Step) scenario.Program {
	program, suite := step.AsProgram(), s.All()[step.Name]
	shell := suite.Shell
	for _, test := range suite.Tests {
		if test.Name == step.Only {
			shell = test.Shell
		}
	}
	if shell != "" {
		program.Run = scenario.Command{Shell: shell}
	}
	return program
}

// call is a command that does nothing but run one program.
type call struct {
	// settings are the NAME=VALUE before the program, and args are what follows the words that say which tool it is.
	settings, tool, args []string
	dir                  string
	// env is that of the step, without the settings.
	env map[string]string
}

var (
	// quoted matches what a shell takes as it is. A $ that ends a regular expression is no variable.
	quoted  = regexp.MustCompile("\\\\.|'[^']*'|\"([^\"$`]|\\$[|)/])*\\$?\"")
	setting = regexp.MustCompile(`^\w+=`)
	// tools matches the start of each command that can be taken apart.
	tools = regexp.MustCompile(`^(\S*/)?(go test|chainsaw test|(go (tool|run) (\S*/)?)?ginkgo(@\S+)?( run)?)( |$)`)
)

// words splits a command into words, or returns nil if it takes a shell or a trial to tell what they are.
func words(command scenario.Command) []string {
	line := strings.TrimSpace(command.Shell)
	if strings.ContainsAny(quoted.ReplaceAllString(line, ""), ";&|<>()$`*?~\n") || strings.Contains(line+strings.Join(command.Argv, " "), "${") {
		return nil
	}
	split, _ := shlex.Split(line) // the shell reports an open quote
	return append(split, command.Argv...)
}

func find(ctx context.Context, p *plan.Plan, step scenario.Step) (suite Suite, err error) {
	all := words(step.Test)
	start := max(0, slices.IndexFunc(all, func(word string) bool { return !setting.MatchString(word) }))
	tool := strings.Fields(tools.FindString(strings.Join(all[start:], " ")))
	c := call{settings: all[:start], tool: tool, args: all[start+len(tool):], dir: p.FolderOf(step.Program), env: plan.Inherited(step.Program)}
	maps.Copy(c.env, step.Env)
	switch {
	case len(tool) == 0:
		return Suite{}, nil
	case filepath.Base(tool[0]) == "chainsaw":
		suite, err = c.chainsaw(ctx)
	case len(tool) == 2 && tool[1] == "test":
		suite, err = c.goTest(ctx)
	default:
		suite, err = c.ginkgo(ctx)
	}
	if err == nil && len(suite.Tests) == 0 {
		err = errors.New("the command selects no test; check its folders, its build tags and its filters")
	}
	counts := map[string]int{}
	for i, test := range suite.Tests {
		counts[test.Name]++
		if counts[test.Name] > 1 {
			suite.Tests[i].Name = fmt.Sprintf("%s #%d", test.Name, counts[test.Name])
		}
	}
	return suite, err
}

// shell returns the line that runs a program in a folder, with the call's settings.
func (c call) shell(dir string, argv ...[]string) string {
	command := append(append([]string{"env"}, c.settings...), slices.Concat(argv...)...)
	return "cd " + shellescape.Quote(cmp.Or(dir, ".")) + " && exec " + shellescape.QuoteCommand(command)
}

// cut returns the arguments without the flags of those names, which all take a value, and the last such value.
func cut(args []string, names ...string) (rest []string, value string) {
	for i := 0; i < len(args); i++ {
		name, given, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-") || !slices.Contains(names, name):
			rest = append(rest, args[i])
		case hasValue:
			value = given
		case i+1 < len(args):
			i++
			value = args[i]
		}
	}
	return rest, value
}
