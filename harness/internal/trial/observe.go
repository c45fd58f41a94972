package trial

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/scenario"
)

// handle is the way of every request: the trace, the triggers, the faults, the server, and back.
func (t *trial) handle(r *proxy.Request, server proxy.Forward) (*proxy.Response, error) {
	event := trace.Event{Type: trace.Request, Program: r.Program, Verb: r.Verb, Object: r.Object, Subresource: r.Subresource}
	if event.Selector = r.HTTP.URL.Query().Get("labelSelector"); r.Object.Resource == "" {
		event.Path = r.HTTP.URL.Path
	}
	r.Seq = t.Record(event)
	event.Request = r.Seq
	t.Trace.Secrets.Add(r.Secrets(nil)...)
	sender := t.programs[r.Program]
	kills := sender.Kills()
	t.board.Request(r)
	response, err := t.faults.Intercept(r, func(r *proxy.Request) (*proxy.Response, error) {
		// A program that was killed while its request waited has never sent it, as far as the server knows.
		// Its connection may not have been seen to close yet.
		if r.Context().Err() != nil || sender.Kills() != kills {
			return nil, context.Canceled
		}
		response, err := server(r)
		if err != nil || r.Writes() && response.Code() >= http.StatusBadRequest {
			return response, err
		}
		if r.Writes() && !r.DryRun() {
			if event.Type, event.Code = trace.Commit, response.Code(); r.Verb == "create" {
				event.Object.Name = cmp.Or(event.Object.Name, response.Name())
			}
			t.Trace.Secrets.Add(r.Secrets(response)...)
			t.Cluster.Wrote(event.Object, event.Code == http.StatusCreated && r.Subresource == "")
			t.Record(event)
		}
		if response.Code() < http.StatusBadRequest && !r.DryRun() {
			t.checks.CountAccepted(r)
		}
		t.board.Response(r)
		return response, nil
	})
	if event.Type, event.Code = trace.Response, 0; err != nil {
		event.Message = err.Error()
	} else {
		event.Code, event.Message = response.Code(), response.Message()
	}
	t.Record(event)
	return response, err
}

// observeCluster records each change, without the object's contents, and what conditions and Events say.
func (t *trial) observeCluster() {
	t.Mirror.Listen(nil, func(update object.Update) {
		event := trace.Event{Type: trace.Change, Revision: update.Revision, Object: update.ID, Verb: "update"}
		if update.New == nil {
			event.Verb = "delete"
		} else if update.Old == nil {
			event.Verb, event.Labels = "create", update.New.GetLabels()
			t.Trace.Secrets.Exempt(update.ID.Name)
		}
		if update.ID.Resource == object.Secrets.Key() {
			t.hide(update.New)
		}
		t.Record(event)
		event.Verb, event.Labels = "", nil
		if conditions := object.Conditions(update.New); !slices.Equal(conditions, object.Conditions(update.Old)) {
			event.Type, event.Conditions = trace.Conditions, conditions
			t.Record(event)
		}
		if update.ID.Resource == object.Events.Key() && update.New != nil {
			event.Type, event.Failed = trace.KubeEvent, object.Text(update.New, "type") == "Warning"
			event.Message = object.Text(update.New, "reason") + ": " + cmp.Or(object.Text(update.New, "message"), object.Text(update.New, "note"))
			t.Record(event)
		}
	})
	for _, secret := range t.Mirror.List(object.Secrets.ID("", "")) {
		t.hide(secret)
	}
	for item := range t.manifests.All() {
		if t.Trace.Secrets.Exempt(item.GetName()); item.GetKind() == object.Secrets.Kind {
			t.hide(item.Object)
		}
	}
}

func (t *trial) hide(secret *object.Object) {
	t.Trace.Secrets.Add(slices.Collect(maps.Values(object.Files(secret)))...)
}

// followChecks records each change of the checks that are judged, from the end of the setup on.
func (t *trial) followChecks(ctx context.Context) error {
	err := t.Sync(ctx)
	t.judged = map[string]*check.Check{}
	t.Plan.EachJudgedCheck(func(path string, spec *scenario.Check) {
		followed, problem := t.checks.Follow(*spec, func(state check.State) {
			t.Record(trace.Event{Type: trace.Check, Check: path, Revision: state.Revision, Failed: !state.Holds(), Message: state.Found})
		})
		t.judged[path], err = followed, errors.Join(err, problem)
	})
	return err
}

// refreshChecks brings the trace's checks up to this moment.
func (t *trial) refreshChecks(ctx context.Context) error {
	for _, c := range t.judged {
		c.Refresh()
	}
	return t.Sync(ctx)
}
