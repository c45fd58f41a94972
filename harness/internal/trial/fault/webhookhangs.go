package fault

import (
	"context"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// webhookHangs leaves the API server's calls of a webhook without an answer.
type webhookHangs struct {
	*webhookDown
	calling sync.Mutex
	// underWay holds the requests that may call the webhook, and whether each has been seen to hang.
	underWay map[*proxy.Request]bool
	hanging  sync.WaitGroup
}

func newWebhookHangs(w *webhookDown) effect {
	h := &webhookHangs{webhookDown: w, underWay: map[*proxy.Request]bool{}}
	w.block.OnHang = h.hang
	return h
}

// hang records the misses as the wait begins, since a program may give up before the server does.
func (h *webhookHangs) hang() {
	h.calling.Lock()
	defer h.calling.Unlock()
	for r, hangs := range h.underWay {
		if !hangs && !isClosed(h.over) {
			h.underWay[r] = true
			h.hanging.Add(1)
			h.missedWithin(past, r, miss{outcome: held, subjects: append(h.names(), h.World.Subject(r.Object))})
		}
	}
}

// end returns once the calls that hang have timed out, since the programs are held up until then.
func (h *webhookHangs) end(ctx context.Context) (string, error) {
	h.calling.Lock()
	message, err := h.webhookDown.end(ctx)
	h.calling.Unlock()
	h.hanging.Wait()
	return message, err
}

func (h *webhookHangs) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	mayCall := func(hook manifest.Reference) bool {
		converts := hook.Name == r.Object.Resource
		return converts || r.Writes() && hook.Admits(r.Verb, r.Object.Resource, r.Subresource)
	}
	if !h.on.Load() || !slices.ContainsFunc(h.webhooks(), mayCall) {
		return next(r)
	}
	h.calling.Lock()
	h.underWay[r] = false
	h.calling.Unlock()
	defer func() {
		h.calling.Lock()
		defer h.calling.Unlock()
		if h.underWay[r] {
			h.hanging.Done()
		}
		delete(h.underWay, r)
	}()
	return next(r)
}
