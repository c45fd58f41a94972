package fault

import (
	"context"
	"errors"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// outage cuts one program off from the API server, or all the containers of a workload.
type outage struct {
	*fault

	programs func() []*program.Program
	cutting  sync.Mutex
	// cut holds the programs that are cut off. It is nil while the outage is not on.
	cut map[*program.Program]bool
}

func newOutage(f *fault) (effect, error) {
	o := makeOutage(f, func() []*program.Program { return f.Programs.Named(f.named) })
	f.subjects = f.serverNames(o.programs())
	return o, nil
}

func makeOutage(f *fault, programs func() []*program.Program) *outage {
	o := &outage{fault: f, programs: programs}
	f.Programs.OnJoin(func(*program.Program) { o.cutAll() })
	return o
}

// serverNames returns the ways for those programs to say that the server cannot be reached.
func (f *fault) serverNames(programs []*program.Program) []mention.Subject {
	phrases := []string{"connection to the server", "api server", "apiserver", "kube-apiserver", "cluster unreachable"}
	for _, p := range programs {
		phrases = append(phrases, p.Listener.Address())
	}
	switch {
	case !f.World.Plan.RunsPods():
	case f.World.Access.Nodes != nil:
		phrases = append(phrases, f.World.Access.Nodes.Host()) // with any port, since some containers have one of their own
	default:
		phrases = append(phrases, cluster.ServiceIP)
	}
	return []mention.Subject{mention.Connection("the connection to the API server", phrases...)}
}

func (o *outage) begin(context.Context) (string, error) {
	o.announce(o.named + " is cut off from the API server")
	o.beginCutting()
	return "", nil
}

func (o *outage) beginCutting() {
	o.cutting.Lock()
	if o.cut == nil {
		o.cut = map[*program.Program]bool{}
	}
	o.cutting.Unlock()
	o.cutAll()
}

func (o *outage) cutAll() {
	o.cutting.Lock()
	defer o.cutting.Unlock()
	for _, p := range o.programs() {
		if o.cut == nil || o.cut[p] {
			continue
		}
		o.cut[p] = true
		wasConnected := p.Listener.In(o.pod).BeginOutage(func() bool { return o.cutOff(p, "its connection is reset") })
		if wasConnected && !o.cutOff(p, "its connections are cut") {
			p.Listener.In(o.pod).Refuse()
		}
	}
}

// cutOff records a miss, and reports whether more need to be seen.
func (o *outage) cutOff(p *program.Program, message string) bool {
	o.count(past, trace.Event{Program: p.Name, Pod: o.pod, Message: message, Subjects: o.subjects, ByName: true})
	return o.until != nil && o.until.WantsMisses()
}

func (o *outage) end(ctx context.Context) (string, error) {
	o.cutting.Lock()
	defer o.cutting.Unlock()
	var problems []error
	for p := range o.cut {
		problems = append(problems, p.Listener.In(o.pod).EndOutage(ctx))
	}
	o.cut = nil
	return o.named + " can reach the API server again", errors.Join(problems...)
}
