package plan_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/scenario"
)

func TestAPlanHoldsAllThatItsScenarioExtends(t *testing.T) {
	p := plantest.Draw(t, "extends: shared/base.yaml\nvars: {size: big}\nsteps: [{name: own, run: x}]\ntimeout: 1m", map[string]string{
		"shared/base.yaml": "vars: {size: small, colour: red}\ntimeout: 9m\nsetup: [things.yaml]\nimages: {app: ./app}\nsteps: [{name: first, run: './x ${size} ${colour}'}]",
	})
	content, err := p.YAML()
	if err != nil || bytes.Contains(content, []byte("extends")) {
		t.Fatalf("got %s and %v", content, err)
	}
	got := fmt.Sprintln(p.Timeout, p.Setup[0].Path, p.Images["app"].Run, p.Steps[0].Dir, p.Steps[0].Run.Shell, p.Steps[1].Name)
	if got != "1m0s shared/things.yaml [shared/app] shared ./x big red own\n" {
		t.Errorf("got %s", got)
	}
}

func TestAMistakeIsReportedInTheFileThatHasIt(t *testing.T) {
	for base, want := range map[string]string{
		"\ntimeout: soon":    "base.yaml:2: ",
		"extends: s.yaml":    "base.yaml:1: extends: the files extend each other in a circle",
		"extends: none.yaml": "base.yaml:1: extends: cannot read",
	} {
		folder := t.TempDir()
		baseErr := os.WriteFile(filepath.Join(folder, "base.yaml"), []byte(base), 0o600)
		ownErr := os.WriteFile(filepath.Join(folder, "s.yaml"), []byte(plantest.Header+"extends: base.yaml\nsteps: [{run: x}]"), 0o600)
		_, err := scenario.Load(filepath.Join(folder, "s.yaml"), nil)
		if baseErr != nil || ownErr != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", base, errors.Join(baseErr, ownErr, err), want)
		}
	}
}
