package fault

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// rotateToken replaces a program's token as the kubelet does, and at its end lets the old one expire.
type rotateToken struct {
	*fault
	// old is complete before expired is set.
	old     []string
	expired atomic.Bool
}

func newRotateToken(f *fault) (effect, error) { return &rotateToken{fault: f}, nil }

func (t *rotateToken) begin(ctx context.Context) (string, error) {
	err := t.await(ctx, func(ctx context.Context) error { return t.Programs.AwaitRunning(ctx, t.named) })
	if err != nil {
		return "", err
	}
	t.announce(t.named + " gets a new token")
	for _, p := range t.Programs.Named(t.named) {
		old, err := p.RenewTokens(ctx)
		if err != nil {
			return "", err
		}
		t.old = append(t.old, old...)
		if len(old) > 0 {
			t.fired(p.Name)
		}
	}
	return "", nil
}

func (t *rotateToken) end(context.Context) (string, error) {
	t.expired.Store(true)
	return "the old token of " + t.named + " stops working", nil
}

// intercept spoils an old token's signature, so that the server itself refuses it. No token lasts under ten minutes.
func (t *rotateToken) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if !t.expired.Load() || !slices.Contains(t.old, r.Token()) {
		return next(r)
	}
	r.HTTP.Header.Set("Authorization", "Bearer "+r.Token()+"-expired")
	subject := mention.Subject{Label: "its token", Phrases: append([]string{"token"}, kubeconfigWords["unauthorized"].phrases...)}
	t.missedWithin(past, r, miss{outcome: "401, with the old token", subjects: []mention.Subject{subject}})
	return next(r)
}
