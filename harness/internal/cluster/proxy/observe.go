package proxy

import (
	"cmp"
	"context"
	"net/http"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// ObserveWrites returns a transport that tells of each object that the server has written, for clients that do not go
// through a listener.
func ObserveWrites(next http.RoundTripper, wrote func(id object.ID, created bool)) http.RoundTripper {
	return roundTripper(func(out *http.Request) (*http.Response, error) {
		r := parse("", out)
		if !r.Writes() || r.DryRun() {
			return next.RoundTrip(out)
		}
		// An interrupt must not leave an object behind that nobody knows of.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(out.Context()), writeLimit)
		defer cancel()
		err := out.Context().Err()
		if err != nil {
			return nil, err
		}
		reply, err := next.RoundTrip(out.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		response, err := readWhole(reply)
		if err != nil {
			return nil, err
		}
		r.Object.Name = cmp.Or(r.Object.Name, response.Name())
		if reply.StatusCode < http.StatusBadRequest && r.Object.Name != "" {
			wrote(r.Object, reply.StatusCode == http.StatusCreated && r.Subresource == "")
		}
		return reply, nil
	})
}
