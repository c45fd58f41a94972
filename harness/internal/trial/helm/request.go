package helm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
)

// handle is the way of each of Helm's requests. No fault answers or holds one, since Helm is not what is under test.
func (r *run) handle(request *proxy.Request, server proxy.Forward) (*proxy.Response, error) {
	id := request.Object
	resource := schema.ParseGroupResource(id.Resource)
	shared := r.world.Access.Shared
	deletes := request.Verb == "delete"
	switch {
	case request.Writes() && shared != nil && r.world.Mirror.Get(id) != nil && !shared.Owns(id):
		return proxy.Reply(request, apierrors.NewForbidden(resource, id.Name, errNotOurs).Status()), nil
	case r.world.Mirror.Catalog.Get(id.Resource).Version == "": // no fault can name it
	case request.MayCreate(), request.Verb == "update" && r.applier.IsPutOff(id):
		return r.store(request)
	// A hook that has failed stays whatever its policy, so that the judges see it.
	case r.isHidden(id), deletes && r.hookFailed.Load():
		return proxy.Reply(request, apierrors.NewNotFound(resource, id.Name).Status()), nil
	case deletes && r.applier.Forget(id):
		r.workloads.Forget(id)
		return proxy.Reply(request, apierrors.NewNotFound(resource, id.Name).Status()), nil
	}
	return r.forward(request, server)
}

// forward sends any other request to the server. The caller may have a write tried again that a webhook has failed.
func (r *run) forward(request *proxy.Request, server proxy.Forward) (response *proxy.Response, err error) {
	request.HTTP = request.HTTP.WithContext(r.ctx)
	send := func() error {
		defer r.world.Meter.Work()()
		defer r.world.Clock.Hold()()
		response, err = server(request)
		if err != nil || response.Code() < http.StatusBadRequest || !request.Writes() || response.Code() == http.StatusNotFound {
			return nil // Helm gets it
		}
		r.lastRefusal.Store(new(response.Message()))
		if response.Code() < http.StatusInternalServerError {
			return nil
		}
		return errors.New(response.Message())
	}
	if request.Writes() {
		_ = r.caller.Try(r.ctx, func() error { return r.applier.Observe(send) }) // Helm gets the last reply
	} else {
		_ = send()
	}
	return response, r.abortOn(err)
}

var errNotOurs = errors.New("it is in the cluster already, and Tardy changes only what it created")

// store takes an object to the applier. Helm goes on from one that a fault puts off, as if that had been created.
func (r *run) store(request *proxy.Request) (*proxy.Response, error) {
	item := manifest.Item{Object: &object.Object{}, At: r.release.Chart.At}
	err := item.UnmarshalJSON(request.Body())
	if err == nil {
		item.SetNamespace(request.Object.Namespace)
		err = r.note(item)
	}
	isEarly, isSame := r.reveal(request.Object, item.Object)
	if err == nil && !isSame {
		w := &writer{run: r, id: request.Object, serverSide: request.Verb == "patch", overwrites: isEarly || request.Verb == "update"}
		err = r.caller.Try(r.ctx, func() error { return r.applier.Write(r.ctx, item, w.send) })
	}
	var refusal apierrors.APIStatus
	switch {
	case err == nil:
		return proxy.Echo(request), nil
	case !errors.As(err, &refusal):
		return nil, r.abortOn(apply.AsInput(err))
	}
	r.forget(item)
	status := refusal.Status()
	if item.GetKind() == object.Secrets.Kind {
		status.Message = apply.HideValues(status.Message)
	}
	return proxy.Reply(request, status), nil
}

// note remembers an object that is about to be written. A rule of admission takes effect a moment after it is created,
// so under the helm command luck decides whether the next kind meets it. Here it always does.
func (r *run) note(item manifest.Item) error {
	r.settling.Lock()
	defer r.settling.Unlock()
	var err error
	if !apply.Restricts(item) && slices.ContainsFunc(r.unsettled, apply.Restricts) {
		err = r.settleLocked()
	}
	r.unsettled = append(r.unsettled, item)
	return err
}

// forget undoes note, for an object that the server has refused.
func (r *run) forget(item manifest.Item) {
	r.settling.Lock()
	defer r.settling.Unlock()
	r.unsettled = slices.DeleteFunc(r.unsettled, func(noted manifest.Item) bool { return noted.Object == item.Object })
}

// reveal is called when Helm gets to an object. It reports whether Tardy has applied that early, and whether just so.
func (r *run) reveal(id object.ID, o *object.Object) (isEarly, isSame bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e := r.early[id]
	if e == nil {
		return false, false
	}
	e.isHidden = false
	return true, id.Resource == object.CRDs.Key() && o.Object["spec"] == nil
}

// writer sends an object as Helm has asked.
type writer struct {
	*run
	id         object.ID
	serverSide bool
	// overwrites says that what is there is an earlier write of Tardy's, which must not make Helm's fail.
	overwrites bool
}

// send implements apply.Send.
func (w *writer) send(ctx context.Context, o *object.Object) error {
	resource := w.world.Mirror.Catalog.Get(w.id.Resource)
	resource.Version = o.GroupVersionKind().Version
	client := w.world.Client.For(resource, w.id.Namespace)
	data, err := o.MarshalJSON()
	if err != nil {
		return err
	}
	onClientSide := func(overwrites bool) error {
		_, err := client.Create(ctx, o, metav1.CreateOptions{FieldManager: fieldManager})
		if apierrors.IsAlreadyExists(err) && overwrites {
			_, err = client.Patch(ctx, w.id.Name, types.MergePatchType, data, metav1.PatchOptions{FieldManager: fieldManager})
		}
		return err
	}
	if w.serverSide {
		options := metav1.PatchOptions{FieldManager: fieldManager, Force: new(w.overwrites), FieldValidation: metav1.FieldValidationStrict}
		_, err = client.Patch(ctx, w.id.Name, types.ApplyPatchType, data, options)
	} else {
		err = onClientSide(w.overwrites)
	}
	if w.release.Helm == 0 && isOnlyHelm4s(err) && onClientSide(true) == nil {
		w.world.Trace.Notef("Helm 4 refuses %s, so it is applied as by Helm 3; set helm to 3 or 4 to choose: %s", w.id, apply.HideValues(err.Error()))
		err = nil
	}
	w.overwrites = w.overwrites || err == nil
	return err
}

// isOnlyHelm4s reports whether server-side apply has refused an object that a create may accept, as it does one with
// a field that its kind lacks, or a list with a repeated key.
func isOnlyHelm4s(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}
