package fault

import (
	"context"
	"errors"
	"net/http"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// lose lets the server carry a request out, and cuts the program off in place of the reply.
type lose struct{ *selection }

func newLose(f *fault) (effect, error) { return lose{newSelection(f, f.spec.Lose)}, nil }

func (l lose) begin(context.Context) (string, error) {
	return "the reply to " + l.pattern.String() + " is lost", nil
}

func (l lose) end(context.Context) (string, error) {
	return "replies to " + l.pattern.String() + " arrive again", nil
}

func (l lose) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	response, err := next(r)
	// A write that the server refused committed nothing, so losing its reply would not be this fault.
	if err != nil || r.Writes() && response.Code() >= http.StatusBadRequest || !l.takes(r) {
		return response, err
	}
	// All that a client sees is its connection breaking.
	l.took(r, "carried out, and the reply is lost", mention.Connection("", "connection to the server").Phrases...)
	return nil, errors.Join(errors.New("the reply was lost"), response.HTTP.Body.Close())
}
