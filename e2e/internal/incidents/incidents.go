// Package incidents says what must come of the incidents, on any cluster.
package incidents

import (
	"slices"

	"github.com/tardy/tardy/harness"
)

// CaughtBy lists the judges that fail each flawed build.
var CaughtBy = map[string][]string{
	"late-client-ca":             {"converges", "explains"},
	"inputs-in-any-order":        {"converges", "explains"},
	"late-service-ca":            {"converges", "explains"},
	"first-config-late":          {"converges", "explains"},
	"all-configs-late":           {"explains"},
	"unserved-authorization-api": {"converges", "explains"},
	"late-monitoring-crd":        {"converges", "explains"},
	"kubeconfig-missing":         {"honest-exit"},
	"kubeconfig-malformed-ca":    {"honest-exit"},
	"kubeconfig-wrong-ca":        {"honest-exit"},
	"kubeconfig-unauthorized":    {"honest-exit"},
	"late-member":                {"honest-exit"},
	"late-target-namespace":      {"converges"},
	"stale-certificate":          {"converges"},
}

// JudgesOf returns the judges that found something, each once.
func JudgesOf(t harness.Trial) []string {
	judges := []string{}
	for _, finding := range t.Findings {
		judges = append(judges, finding.Judge)
	}
	return slices.Compact(judges)
}
