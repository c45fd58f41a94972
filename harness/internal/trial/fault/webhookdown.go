package fault

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/route"
)

// webhookDown takes away the backend of a webhook's Service, and so of every other webhook behind that Service.
type webhookDown struct {
	*fault
	name  string
	block *route.Block
	// webhooks returns those that the fault is about, as the cluster has them now.
	webhooks func() []manifest.Reference
}

func newWebhookDown(f *fault) (effect, error) {
	w := &webhookDown{fault: f, name: f.spec.WebhookDown}
	w.webhooks = func() []manifest.Reference { return f.Router.Named(w.name) }
	w.block = &route.Block{Covers: func(service object.ID) bool {
		return slices.ContainsFunc(w.webhooks(), func(hook manifest.Reference) bool { return hook.Service == service })
	}}
	if f.spec.Hangs {
		return newWebhookHangs(w), nil
	}
	return w, nil
}

// names returns the ways to name the webhooks, which may not all exist before the trial is under way.
func (w *webhookDown) names() []mention.Subject {
	var subjects []mention.Subject
	for _, hook := range w.webhooks() {
		subjects = append(subjects, mention.Webhook(w.name, hook.Name, hook.Service))
	}
	return subjects
}

func (w *webhookDown) begin(context.Context) (string, error) {
	w.subjects = w.names()
	w.Router.Block(w.block)
	return "the backend of the webhook " + w.name + " is away", nil
}

func (w *webhookDown) end(context.Context) (string, error) {
	w.Router.Unblock(w.block)
	return "the backend of the webhook " + w.name + " is back", nil
}

func (w *webhookDown) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	on := w.on.Load()
	before := w.block.Refused.Load()
	response, err := next(r)
	if !on || err != nil {
		return response, err
	}
	m := miss{outcome: strconv.Itoa(response.Code()), subjects: w.names()}
	message := response.Message()
	if strings.Contains(message, "webhook") && (mention.Message{Text: message}).Names(m.subjects...) {
		m.byName = true
		w.missed(r, m)
	} else if r.Writes() && w.block.Refused.Load() > before && slices.ContainsFunc(w.webhooks(), func(hook manifest.Reference) bool {
		return hook.FailsOpen() && hook.Admits(r.Verb, r.Object.Resource, r.Subresource)
	}) {
		// With failurePolicy Ignore the reply does not show it.
		m.outcome += ", without the webhook"
		w.missed(r, m)
	}
	return response, nil
}
