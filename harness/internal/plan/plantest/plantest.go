// Package plantest makes plans for the tests that need no server.
package plantest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Header starts a scenario.
const Header = "apiVersion: tardy/v1\nkind: Scenario\nname: s\n"

// Draw returns the plan of a scenario, given without its header, in a folder that also has the files.
func Draw(t testing.TB, body string, files map[string]string) *plan.Plan {
	t.Helper()
	folder := t.TempDir()
	write := func(name, content string) {
		err := os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), []byte(content), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range files {
		write(name, content)
	}
	if !regexp.MustCompile(`(?m)^(operators|steps|expect):`).MatchString(body) {
		body += "\nsteps: [{wait: {after: 1ms}}]" // a scenario must test something
	}
	write("s.yaml", Header+body)
	scenarios, err := scenario.Load(filepath.Join(folder, "s.yaml"), nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Draw(scenarios[0], 1)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
