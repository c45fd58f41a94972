package strategy

import (
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
)

// Kinds are the keys of the faults to try. With none, all are tried but rotateCA.
type Kinds []string

// Tried lists those for which explore has plans.
var Tried = []string{
	"late", "incomplete", "unready", "unserved", "webhookDown", "rotate", "rotateToken", "rotateCA", "reject", "lose", "stale",
	"outage", "silent", "kill", "pause", "kubeconfig", "unreachable", "dnsDown", "lingers", "rewind", "hold", "evict",
}

// Check refuses a key for which explore has no plans.
func (k Kinds) Check() error {
	for _, kind := range k {
		switch {
		case slices.Contains(Tried, kind):
		case kind == "reorder":
			return input.Errorf("--faults: the orders are made of late objects, so they come with late")
		case faultkind.Of(kind).Name != "":
			return input.Errorf("--faults: explore has no plans with %s; write that fault in a scenario, or choose from %s", kind, strings.Join(Tried, ", "))
		default:
			return input.Errorf("--faults: there is no fault %q%s", kind, input.Suggest(kind, Tried))
		}
	}
	return nil
}
