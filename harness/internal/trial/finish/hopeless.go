package finish

import (
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// lastWrites is the time for what a gate has sent just before its exit.
const lastWrites = 500 * time.Millisecond

// isHopeless reports whether a gate has failed, and nobody is left who could meet the expectations.
func (d *decision) isHopeless() bool {
	isAlone := d.HasGates && !d.HasOperators && !d.Steps.AllSucceeded && d.Plan.Can(capability.ProxiedControllers)
	return isAlone && len(d.end.Unmet) > 0 && !d.mayComeTrue && !d.Lingering
}

// needsProgram reports whether only a program can make the check true: it asks for a file, or for an object that none
// of Kubernetes' own controllers writes.
func needsProgram(check scenario.Check) bool {
	id, err := object.ParseName(check.Object)
	if err != nil || check.Absent {
		return check.File != ""
	}
	// The garbage collector may change any object's owners, and a Secret's contents may be a ServiceAccount's token.
	isPlain := id.Resource == object.ConfigMaps.Key() && id.Name != plan.RootCA || id.Resource == object.Secrets.Key() && check.CEL == ""
	return (isPlain || !object.IsBuiltin(id.Resource)) && !strings.Contains(check.CEL, "metadata")
}
