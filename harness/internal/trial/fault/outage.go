package fault

import (
	"context"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// outage cuts one program off from the API server.
type outage struct {
	*fault
	listener *proxy.Listener
}

func newOutage(f *fault) (effect, error) {
	o := outage{f, f.Programs.Get(f.named).Listener}
	f.subjects = []mention.Subject{{Label: "the connection to the API server", Phrases: []string{
		"connection refused", "connection reset", "unable to connect", "cannot connect", "could not connect", "connection to the server",
		"api server", "apiserver", "kube-apiserver", "cluster unreachable", "econnrefused", "econnreset", o.listener.Address(),
	}}}
	return o, nil
}

func (o outage) begin(context.Context) (string, error) {
	o.announce(o.named + " is cut off from the API server")
	if o.listener.BeginOutage(func() bool { return o.cutOff("its connection is reset") }) && !o.cutOff("its connections are cut") {
		o.listener.Refuse()
	}
	return "", nil
}

// cutOff records a miss, and reports whether more need to be seen.
func (o outage) cutOff(message string) bool {
	o.count(past, trace.Event{Program: o.named, Message: message, Subjects: o.subjects, ByName: true})
	return o.until != nil && o.until.WantsMisses()
}

func (o outage) end(ctx context.Context) (string, error) {
	return o.named + " can reach the API server again", o.listener.EndOutage(ctx)
}
