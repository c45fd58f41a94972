package fault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// reject answers requests with an error, in the words that the server has for that status.
type reject struct{ *selection }

func newReject(f *fault) (effect, error) { return reject{newSelection(f, f.spec.Reject)}, nil }

func (r reject) begin(context.Context) (string, error) {
	return fmt.Sprintf("%s is answered with %d", r.pattern, r.spec.Code), nil
}

func (r reject) end(context.Context) (string, error) {
	return r.pattern.String() + " is no longer rejected", nil
}

func (r reject) intercept(request *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if !r.takes(request) {
		return next(request)
	}
	status := statusFor(r.spec.Code, request)
	if r.spec.Message != "" {
		status.Message = r.spec.Message
	}
	response := proxy.Reply(request, status)
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.HTTP.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	r.took(request, strconv.Itoa(r.spec.Code), status.Message)
	return response, nil
}

func statusFor(code int, r *proxy.Request) metav1.Status {
	resource := schema.ParseGroupResource(r.Object.Resource)
	name := r.Object.Name
	switch {
	case code == http.StatusUnauthorized:
		return apierrors.NewUnauthorized("Unauthorized").Status()
	case code == http.StatusForbidden:
		cause := fmt.Errorf("User %q cannot %s resource %q in API group %q", r.Program, r.Verb, resource.Resource, resource.Group) //nolint:staticcheck // the server's words
		return apierrors.NewForbidden(resource, name, cause).Status()
	case code == http.StatusNotFound && name != "":
		return apierrors.NewNotFound(resource, name).Status()
	case code == http.StatusConflict && r.Verb == "create":
		return apierrors.NewAlreadyExists(resource, name).Status()
	case code == http.StatusConflict:
		return apierrors.NewConflict(resource, name, errors.New("the object has been modified; please apply your changes to the latest version and try again")).Status()
	case code == http.StatusGone:
		return expired()
	case code == http.StatusTooManyRequests:
		return apierrors.NewTooManyRequests("Too many requests, please try again later.", 1).Status()
	case code == http.StatusInternalServerError:
		return apierrors.NewInternalError(errors.New("etcdserver: request timed out")).Status()
	case code == http.StatusGatewayTimeout:
		return apierrors.NewTimeoutError("request did not complete within the allotted time", 0).Status()
	}
	return apierrors.NewGenericServerResponse(code, r.Verb, resource, name, "", 0, false).Status()
}
