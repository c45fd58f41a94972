package fault

import (
	"context"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// rotate replaces a serving certificate, as cert-manager or a service CA would.
type rotate struct {
	*fault
	instant
}

func newRotate(f *fault) (effect, error) {
	return rotate{fault: f}, nil
}

func (r rotate) begin(ctx context.Context) (string, error) {
	secret := object.Secrets.In(r.spec.Rotate)
	// A late Secret has no certificate to replace, and one in a late namespace nowhere to go.
	err := r.await(ctx, func(ctx context.Context) error {
		return r.World.Mirror.Await(ctx, func() bool {
			inPlace := r.World.Mirror.Get(secret) != nil || !r.Applier.Withheld(secret) && !r.Applier.IsPutOff(secret)
			return inPlace && !r.World.Omissions.Keeps(secret) && r.World.Mirror.Get(object.Namespaces.ID("", secret.Namespace)) != nil
		})
	})
	if err != nil {
		return "", err
	}
	message := secret.String() + " gets a new certificate"
	if r.spec.CA {
		message += " from a new CA"
	}
	r.announce(message)
	err = r.Router.Rotate(ctx, secret, r.spec.CA)
	if cluster.IsRefusal(err) {
		return "", r.World.Plan.Errorf(r.path()+".rotate", "%v", err)
	} else if err != nil {
		return "", err
	}
	r.fired("")
	return "", nil
}
