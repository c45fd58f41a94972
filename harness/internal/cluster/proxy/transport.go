package proxy

import (
	"bytes"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
)

// Transport is a listener for a client in Tardy's own process. It shows each request to the handler, and forwards
// through next, which adds the credentials. Replies are read whole, so the client cannot watch.
func Transport(next http.RoundTripper, handler Handler) http.RoundTripper {
	forward := func(r *Request) (*Response, error) {
		out := r.HTTP.Clone(r.Context())
		if len(r.body) > 0 {
			out.Body = io.NopCloser(bytes.NewReader(r.body))
		}
		reply, err := next.RoundTrip(out)
		if err != nil {
			return nil, err
		}
		return readWhole(reply)
	}
	return roundTripper(func(out *http.Request) (*http.Response, error) {
		request, err := newRequest("", out, nil)
		if err != nil {
			return nil, err
		}
		response, err := handler(request, forward)
		if err != nil {
			return nil, err
		}
		return response.HTTP, nil
	})
}

// Body returns the body of a write, and nil for any other request.
func (r *Request) Body() []byte { return r.body }

// Echo answers a write of an object in JSON as if the server had stored it just so.
func Echo(r *Request) *Response {
	header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	response := &Response{body: r.body, HTTP: &http.Response{StatusCode: http.StatusOK, Request: r.HTTP, Header: header}}
	response.setBody()
	return response
}
