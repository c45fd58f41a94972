package fault

import (
	"context"
	"net/http"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/route"
)

// unreachable has a Service refuse the connections of pods and of the API server, whatever its pods' state.
type unreachable struct {
	*webhookDown
	service object.ID
	undo    func()
}

func newUnreachable(f *fault) (effect, error) {
	u := &unreachable{service: object.Services.In(f.spec.Unreachable)}
	u.webhookDown = &webhookDown{
		fault: f, name: u.service.Name, block: &route.Block{Covers: u.service.Covers, OnPodRefused: u.refused},
		webhooks: func() []manifest.Reference { return f.Router.Behind(u.service) },
	}
	return u, nil
}

// subject has the ways to name the Service, and to say that a connection was refused.
func (u *unreachable) subject() mention.Subject {
	subject := u.World.Subject(u.service)
	host := u.service.Name + "." + u.service.Namespace
	subject.Phrases = mention.Connection("", host, host+".svc", host+".svc."+route.Domain, object.Text(u.World.Mirror.Get(u.service), "spec", "clusterIP")).Phrases
	return subject
}

func (u *unreachable) begin(context.Context) (string, error) {
	u.subjects = []mention.Subject{u.subject()}
	u.undo = u.Router.MakeUnreachable(u.service, u.block)
	return u.service.String() + " refuses connections", nil
}

func (u *unreachable) end(context.Context) (string, error) {
	u.undo()
	return u.service.String() + " takes connections", nil
}

func (u *unreachable) refused(callers []route.Caller) {
	u.missedInPod(callers, trace.Event{Object: u.service, Message: "connect to " + u.service.String() + " -> refused", Subjects: []mention.Subject{u.subject()}})
}

// intercept adds the aggregated APIs behind the Service to its webhooks.
func (u *unreachable) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	on := u.on.Load()
	response, err := u.webhookDown.intercept(r, next)
	if !on || err != nil || response.Code() != http.StatusServiceUnavailable {
		return response, err
	}
	group, version, _ := r.API()
	if slices.ContainsFunc(u.webhooks(), func(api manifest.Reference) bool { return api.Name == version+"."+group }) {
		u.missed(r, miss{outcome: "503", subjects: []mention.Subject{u.subject(), {Label: "the API " + group, Group: group}}})
	}
	return response, nil
}
