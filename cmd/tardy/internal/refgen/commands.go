package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/cmd/tardy/internal/cli"
)

// commands is the table of commands, and the table of flags with the commands that take each.
func commands() string {
	var rows, flags [][]string
	for _, command := range cli.Commands().Commands() {
		rows = append(rows, []string{quoted("tardy " + command.Use), command.Short})
		command.Flags().VisitAll(func(f *pflag.Flag) {
			i := slices.IndexFunc(flags, func(row []string) bool { return row[0] == spell(f) && row[2] == usage(f) })
			if i < 0 {
				flags = append(flags, []string{spell(f), command.Name(), usage(f)})
			} else {
				flags[i][1] += ", " + command.Name()
			}
		})
	}
	slices.SortStableFunc(flags, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return table([]string{"command", "what it does"}, rows) + "\n\n## Flags\n\n" + table([]string{"flag", "commands", "meaning"}, flags)
}

func spell(f *pflag.Flag) string {
	value, _ := pflag.UnquoteUsage(f)
	spelling := quoted(strings.TrimSpace("--" + f.Name + " " + value))
	if f.Shorthand != "" {
		return spelling + ", " + quoted("-"+f.Shorthand)
	}
	return spelling
}

func usage(f *pflag.Flag) string {
	_, text := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
		text += " (default " + f.DefValue + ")"
	}
	return text
}

// actionInputs is the table of the GitHub action's inputs.
func actionInputs() (string, error) {
	var action struct {
		Inputs map[string]struct{ Description, Default string }
	}
	text, err := os.ReadFile("action.yml")
	if err != nil {
		return "", err
	}
	err = yaml.Unmarshal(text, &action)
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(action.Inputs)) {
		rows = append(rows, []string{quoted(name), action.Inputs[name].Default, action.Inputs[name].Description})
	}
	return table([]string{"input", "default", "meaning"}, rows), err
}
