package fault

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// unservedCRD keeps a CRD from being Established, by an admission rule that refuses the server's updates of its status.
type unservedCRD struct {
	*fault
	crd  object.ID
	rule denial
}

func newUnservedCRD(f *fault, name string) (effect, error) {
	u := &unservedCRD{fault: f, crd: object.CRDs.ID("", name)}
	u.rule = denial{f.World, fmt.Sprint("tardy-unserved-", f.number), admissionv1.Update, "status", target{id: u.crd}}
	f.subjects = f.subjectsOf(u.crd)
	f.Applier.AddWithholder(u)
	if f.spec.From != nil {
		return u, nil
	}
	f.turnOn()
	return u, u.rule.add(f.World.Context())
}

func (u *unservedCRD) keeping() bool {
	return u.isActing() && !object.Is(u.World.Mirror.Get(u.crd), "Established")
}

// Withholds implements apply.Withholder: the CRD's objects cannot exist yet.
func (u *unservedCRD) Withholds(id object.ID, _ map[string]string) bool {
	return id.Resource == u.crd.Name && u.keeping()
}

// Withheld implements apply.Withholder. Nobody can be watching a resource that is not served.
func (u *unservedCRD) Withheld() {}

func (u *unservedCRD) begin(ctx context.Context) (string, error) {
	if u.spec.From != nil {
		err := u.rule.add(ctx)
		if err != nil {
			return "", err
		}
	}
	err := u.World.Sync(ctx)
	if object.Is(u.World.Mirror.Get(u.crd), "Established") {
		u.World.Trace.Notef("%s cannot be unserved, for it was Established before the fault began", u.crd)
	}
	return u.crd.Name + " is not served yet", err
}

func (u *unservedCRD) end(ctx context.Context) (string, error) {
	client := u.World.Client
	err := u.rule.remove(ctx)
	if err == nil {
		err = u.World.Sync(ctx)
	}
	if err != nil {
		return "", err
	}
	if u.World.Mirror.Get(u.crd) == nil {
		return u.crd.Name + " is no longer kept from being served", u.Applier.Flush(ctx)
	}
	err = client.Nudge(ctx, object.CRDs, u.crd.Name)
	if err == nil {
		err = client.AwaitCRD(ctx, u.crd.Name)
	}
	if err != nil {
		return "", err
	}
	return u.crd.Name + " is served", u.Applier.Flush(ctx)
}

func (u *unservedCRD) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	keeping := u.keeping()
	if keeping {
		// The program may have created the CRD a moment ago.
		err := u.World.Sync(r.Context())
		if err != nil {
			return nil, err
		}
		keeping = u.World.Mirror.Get(u.crd) != nil
	}
	response, err := next(r)
	if !keeping || err != nil {
		return response, err
	}
	_, group, _ := strings.Cut(u.crd.Name, ".")
	// By now the catalog knows the kind, even of a CRD that a program installed.
	m := miss{subjects: u.subjectsOf(u.crd)}
	switch {
	case r.Object.Resource == u.crd.Name && response.Code() == http.StatusNotFound:
		m.outcome = "404"
		m.byName = true
	case isDiscovery(r, group):
		m.outcome = "without " + u.crd.Name
	case r.Object == u.crd && r.Verb == "get", r.Lists() && r.Selects(u.crd, nil):
		m.outcome = "not Established"
	default:
		return response, nil
	}
	u.missed(r, m)
	return response, nil
}
