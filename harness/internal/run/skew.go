package run

import (
	"context"
	"fmt"

	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/scenario"
)

// kubectlSkew returns a note if the programs find a kubectl that is too far from the server's version to be supported.
func (r *Runner) kubectlSkew(ctx context.Context, p *plan.Plan) []string {
	ownPath := false
	p.EachProgram(func(_, _ string, program scenario.Program) { ownPath = ownPath || program.Env["PATH"] != "" })
	if !preflight.HasLocalPrograms(p) || ownPath || !p.Can(capability.Exclusive) {
		return nil
	}
	r.askKubectl.Do(func() { r.usersKubectl = assets.KubectlVersion(ctx, assets.Kubectl) })
	client, err := kubeversion.Parse(r.usersKubectl)
	if err != nil {
		return nil // the user has none, so the programs get the cluster's
	}
	server := kubeversion.MustParse(p.Cluster.Kubernetes)
	if max(client.Minor(), server.Minor())-min(client.Minor(), server.Minor()) <= 1 {
		return nil
	}
	return []string{fmt.Sprintf("the kubectl on PATH is %s and the server %s, which is more than the one minor version that kubectl supports; "+
		"to use the server's, put the folder that tardy setup prints first on PATH", client, server)}
}
