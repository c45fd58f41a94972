package explore

import (
	"context"

	"github.com/tardy/tardy/harness/internal/session"
)

// Cluster keeps up the cluster of what explore would take with these options.
func Cluster(ctx context.Context, options Options, use session.Use) error {
	s, err := options.written()
	if err != nil {
		return err
	}
	return session.Cluster(ctx, s, options.Options, use)
}
