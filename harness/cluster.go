package harness

import (
	"context"

	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/session"
)

// ClusterUse says how a cluster that stays up is used: with NoSteps, and the callbacks OnUp and OnMoment.
type ClusterUse = session.Use

// Cluster starts the cluster of the scenario, the Chart or the Setup in the options, runs the scenario's steps, and keeps
// it all up until ctx ends, for at most a day. Nothing is judged. It returns once it has cleaned up.
func Cluster(ctx context.Context, options ExploreOptions, use ClusterUse) error {
	return explore.Cluster(ctx, options, use)
}
