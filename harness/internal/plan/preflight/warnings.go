package preflight

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

var (
	braced = regexp.MustCompile(`\$\{([A-Za-z_][\w-]*)(:[\w.]+)?\}`)
	// podVariable is the form that the kubelet expands in a container's arguments. With two dollars it is escaped.
	podVariable = regexp.MustCompile(`(?:^|[^$])(\$\([A-Za-z_]\w*\))`)
)

// Warnings describes what is allowed in the plan, and probably not meant. The variables are the scenario's.
func Warnings(p *plan.Plan, variables []string) []string {
	var warnings []string
	warn := func(path, text string) {
		warning := p.Errorf(path, "%s", text).Error()
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	p.EachText(func(path, text string, environment map[string]string) {
		for _, match := range braced.FindAllStringSubmatch(text, -1) {
			meant := misspelt(match[1], match[2] != "", variables)
			if meant != "" && !hasShellValue(match[1], text, environment) {
				warn(path, fmt.Sprintf("%s is not replaced, since no such variable is declared; did you mean ${%s}?", match[0], meant+match[2]))
			}
		}
	})
	p.EachProgram(func(path, _ string, program scenario.Program) {
		if isShellLine(program.Run.Argv) {
			return
		}
		for _, argument := range program.Run.Argv {
			for _, match := range podVariable.FindAllStringSubmatch(argument, -1) {
				warn(path+".run", fmt.Sprintf("%s reaches the program as it is, since only a kubelet expands it; write the value of %s in its place", match[1], strings.Trim(match[1], "$()")))
			}
		}
	})
	p.EachProgram(func(path, _ string, program scenario.Program) {
		for _, name := range withheld(program) {
			warn(path+".run", fmt.Sprintf("$%s is set for Tardy, but the program does not get it; name it in passEnv", name))
		}
	})
	for _, path := range p.StandIns() {
		warn(path, fmt.Sprintf("a secret was left out here when the plan was saved, and is %q; put it back if the programs need it", plan.StandIn))
	}
	for _, name := range variables {
		if p.Values[name] == plan.StandIn {
			warn("vars."+name, fmt.Sprintf("its value was left out when the plan was saved; if the programs need it, add --set %s=VALUE", name))
		}
	}
	return warnings
}

var (
	shellVariable = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)
	// setByTardy matches the variables that a program has values of its own for, or that only lead to another cluster.
	setByTardy = regexp.MustCompile(`^(HOME|TMPDIR|PWD|OLDPWD|SHLVL|_|KUBE\w+|HELM_KUBE\w+|XDG_\w+)$`)
)

// withheld returns the variables of Tardy's environment that the program's shell command reads, and will not get.
func withheld(program scenario.Program) []string {
	var names []string
	for _, match := range shellVariable.FindAllStringSubmatch(program.Run.Shell, -1) {
		name := match[1]
		_, isPassed := plan.Inherited(program)[name]
		_, isGiven := program.Env[name]
		if os.Getenv(name) != "" && !isPassed && !isGiven && !setByTardy.MatchString(name) && !sets(program.Run.Shell, name) {
			names = append(names, name)
		}
	}
	return names
}

// misspelt returns the variable that the name is a slip for, or "".
func misspelt(name string, hasArgument bool, variables []string) string {
	known := slices.Concat(variables, []string{"work", "mounts"})
	if hasArgument {
		known = []string{"port", "scaled"}
	}
	if slices.Contains(known, name) {
		return ""
	}
	for _, variable := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(variable))
		if len(variable) > 2 && distance <= 1 || distance <= 2 && (len(variable) > 5 || sameLetters(name, variable)) {
			return variable
		}
	}
	return ""
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// hasShellValue reports whether a shell would have a value for the name: from the environment, or because the text sets it.
func hasShellValue(name, text string, environment map[string]string) bool {
	_, given := environment[name]
	_, inherited := os.LookupEnv(name)
	return given || inherited || sets(text, name)
}

func sets(script, name string) bool {
	return regexp.MustCompile(`\b` + name + `=|\b(for|read|local)\b[^;\n$]*\s` + name + `\b`).MatchString(script)
}
