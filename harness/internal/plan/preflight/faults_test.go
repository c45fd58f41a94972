package preflight_test

import (
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

func TestOnlyTardysOwnNetworkCanBeBroken(t *testing.T) {
	const body = "images: {x: {run: ['true'], optional: true}}\nsteps: [{run: 'true'}]\n"
	for _, fault := range []string{"unreachable: default/web", "dnsDown: web"} {
		for clusterType, refused := range map[string]bool{"embedded": false, "kind": true, "existing": true} {
			_, err := preflight.Prepare(plantest.Draw(t, body+"faults: [{"+fault+"}]\ncluster: {type: "+clusterType+"}", nil))
			if refused != (err != nil && strings.Contains(err.Error(), "its kube-proxy and its DNS are real")) {
				t.Errorf("%s on %s gives %v", fault, clusterType, err)
			}
		}
	}
}
