package proxy

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// maxBody is above the server's own limit of 3 MiB, so the server still gets to refuse a body that is too large.
const maxBody = 16 << 20

var parser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Request is a program's request, as the server will understand it.
type Request struct {
	HTTP    *http.Request
	Program string
	// Pod names the pod that sent it, and is "" for a local program.
	Pod string
	// Verb is as RBAC names it, such as list or patch. For a path that is not a resource's it is the method in lower case.
	Verb string
	// Object is empty for a path that is not a resource's. Its name may come from the body or a field selector.
	Object      object.ID
	Subresource string
	// Version is that of the API group in its path.
	Version string
	// Labels and Owners are those of the object that the request would create.
	Labels map[string]string
	Owners []metav1.OwnerReference
	// Seq is the request's number in the trace.
	Seq int64

	body         []byte
	generateName string
	upstream     *upstream
}

// parse reads the request's URL.
func parse(program string, out *http.Request) *Request {
	r := &Request{HTTP: out, Program: program, Verb: strings.ToLower(out.Method)}
	info, err := parser.NewRequestInfo(out)
	if err == nil && info.IsResourceRequest {
		r.Verb = info.Verb
		r.Subresource, r.Version = info.Subresource, info.APIVersion
		r.Object = object.Resource{Group: info.APIGroup, Plural: info.Resource}.ID(info.Namespace, info.Name)
		if r.Object.Resource == object.Namespaces.Key() {
			r.Object.Namespace = ""
		}
	}
	return r
}

func newRequest(program string, out *http.Request, to *upstream) (*Request, error) {
	r := parse(program, out)
	r.upstream = to
	if r.Writes() && out.Body != nil {
		var err error
		r.body, err = io.ReadAll(io.LimitReader(out.Body, maxBody))
		if err != nil {
			return nil, err
		}
	}
	if r.MayCreate() {
		meta := readMetadata(r.body)
		r.Labels = meta.Labels
		r.Owners = meta.OwnerReferences
		if r.Verb == "create" {
			r.Object.Name = meta.Name
			r.generateName = meta.GenerateName
		}
	}
	return r, nil
}

// Meant returns Object. For a create with generateName, the name is that prefix followed by *.
func (r *Request) Meant() object.ID {
	id := r.Object
	if id.Name == "" && r.generateName != "" {
		id.Name = r.generateName + "*"
	}
	return id
}

// Context ends when the program gives up on the request.
func (r *Request) Context() context.Context { return r.HTTP.Context() }

// Replay sends a write straight to the server, at a time when its program has had another answer.
func (r *Request) Replay(ctx context.Context) (*Response, error) {
	again := *r
	again.HTTP = r.HTTP.Clone(ctx)
	return r.upstream.forward(&again)
}

func (r *Request) upgrade() bool { return r.HTTP.Header.Get("Upgrade") != "" }

// Writes reports whether the request may change an object.
func (r *Request) Writes() bool {
	return r.Object.Resource != "" && r.HTTP.Method != http.MethodGet && r.HTTP.Method != http.MethodHead && !r.upgrade() && r.Subresource != "proxy"
}

// MayCreate reports whether the request is a create, or a server-side apply, and is no dry run.
func (r *Request) MayCreate() bool {
	applies := r.Verb == "patch" && strings.HasPrefix(r.HTTP.Header.Get("Content-Type"), "application/apply-patch")
	return (r.Verb == "create" || applies) && r.Subresource == "" && !r.DryRun()
}

// DryRun reports whether the server is to store nothing.
func (r *Request) DryRun() bool { return r.HTTP.URL.Query().Has("dryRun") }

// Lists reports whether the reply begins with all the matching objects: a list, or a watch that does not resume.
func (r *Request) Lists() bool {
	query := r.HTTP.URL.Query()
	if r.Verb == "watch" && query.Has("sendInitialEvents") {
		return r.StreamsList()
	}
	return r.Verb == "list" || r.Verb == "watch" && slices.Contains([]string{"", "0"}, query.Get("resourceVersion"))
}

// AcceptsOldData reports whether it is a list or a watch that may begin at any resource version, however old.
func (r *Request) AcceptsOldData() bool {
	return r.Lists() && r.HTTP.URL.Query().Get("resourceVersion") == "0"
}

// StreamsList reports whether the request is a watch that stands in for a list, and marks the list's end by a bookmark.
func (r *Request) StreamsList() bool {
	return r.Verb == "watch" && r.HTTP.URL.Query().Get("sendInitialEvents") == "true"
}

// Selects reports whether a list or watch is about an object with these labels. Fields other than the name and the
// namespace are taken to match.
func (r *Request) Selects(id object.ID, objectLabels map[string]string) bool {
	if !r.Object.Covers(id) {
		return false
	}
	query := r.HTTP.URL.Query()
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil || !byLabel.Matches(labels.Set(objectLabels)) {
		return false
	}
	known := fields.Set{"metadata.name": id.Name, "metadata.namespace": id.Namespace}
	return !slices.ContainsFunc(byField.Requirements(), func(wanted fields.Requirement) bool {
		return known.Has(wanted.Field) && (known[wanted.Field] == wanted.Value) == (wanted.Operator == "!=")
	})
}

// API returns the group and version in the path, as far as it has them, and whether the path is under /apis at all.
func (r *Request) API() (group, version string, ok bool) {
	parts := append(strings.Split(strings.Trim(r.HTTP.URL.Path, "/"), "/"), "", "")
	return parts[1], parts[2], parts[0] == "apis"
}

// Namespace is the one in which the request is authorized. For a request about a namespace, it is that namespace.
func (r *Request) Namespace() string {
	if r.Object.Resource == object.Namespaces.Key() && r.Verb != "create" {
		return r.Object.Name
	}
	return r.Object.Namespace
}

// Preview returns the object as the write would leave it, or nil if the server would refuse that. It asks by a dry run,
// which takes any encoding and any kind of patch.
func (r *Request) Preview() (*object.Object, error) {
	dry := *r
	dry.HTTP = r.HTTP.Clone(r.Context())
	query := dry.HTTP.URL.Query()
	query.Set("dryRun", metav1.DryRunAll)
	dry.HTTP.URL.RawQuery = query.Encode()
	dry.HTTP.Header.Set("Accept", "application/json")
	response, err := r.upstream.forward(&dry)
	if err != nil || response.Code() >= http.StatusBadRequest {
		return nil, err
	}
	previewed := &object.Object{}
	return previewed, previewed.UnmarshalJSON(response.body)
}

// Token returns the bearer token that the request carries, or "".
func (r *Request) Token() string {
	return strings.TrimPrefix(r.HTTP.Header.Get("Authorization"), "Bearer ")
}
