package harness

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
)

// commandFor is command for a line that runs the plan again, and so has to give it the values that were not saved.
func (s *session) commandFor(p *plan.Plan, words ...string) string {
	line := s.command(words...)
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
