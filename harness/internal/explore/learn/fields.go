package learn

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// statusIsNotHeld has the resources whose status the server or the kubelet writes. Other faults stand for theirs.
var statusIsNotHeld = []string{object.Pods.Key(), object.CRDs.Key(), object.APIServices.Key(), object.Namespaces.Key(), object.Claims.Key()}

// studyFields finds the keys, statuses and caBundles that could come late, and the certificates that could change.
func (l *learner) studyFields(events []trace.Event, made map[object.ID]creation) {
	writers := map[object.ID][]string{}
	for _, e := range events {
		if e.Wrote() {
			writers[e.Object] = append(writers[e.Object], e.Program)
		}
	}
	stepsHaveBegun := false
	for _, e := range events {
		_, isMade := made[e.Object]
		switch {
		case e.Type == trace.StepsBegin:
			stepsHaveBegun = true
		case e.Type == trace.Uses && e.Verb == trace.UseTrust:
			trust := Trust{ID: e.Object, Secrets: e.Through, IsKept: slices.ContainsFunc(writers[e.Object], l.roles.IsOperator)}
			addUpTo(&l.Trusts, trust, 1, func(other Trust) bool { return other.ID == e.Object })
		case e.Type == trace.Change && isMade && !slices.Contains(l.plan.NamespaceDefaults(e.Object.Namespace), e.Object):
			// A program that waits for its own write shows nothing.
			isRead := slices.ContainsFunc(l.readers[e.Object], func(reader string) bool { return !slices.Contains(writers[e.Object], reader) })
			l.filled(e, isRead, made[e.Object].by != "")
			isIssued := slices.Contains(l.Certificates, e.Object.Namespace+"/"+e.Object.Name)
			if e.Certificate && !isIssued && (isRead || l.isMounted(e.Object)) {
				read := ReadCertificate{Secret: e.Object, ComesLater: stepsHaveBegun}
				addUpTo(&l.ReadCertificates, read, 1, func(other ReadCertificate) bool { return other.Secret == e.Object })
			}
		}
	}
}

func (l *learner) isMounted(id object.ID) bool {
	return slices.ContainsFunc(l.Objects, func(u *Use) bool { return u.ID == id && u.ByName })
}

func (l *learner) filled(change trace.Event, isRead, isProgramsOwn bool) {
	isCreate := change.Verb == "create"
	// To hold a program's create is to make the object late, which is another plan.
	if len(change.Filled) == 0 || isCreate && isProgramsOwn {
		return
	}
	bundles := Omission{ID: change.Object}
	isOfIt := func(other Omission) bool { return other.ID == change.Object }
	for _, field := range change.Filled {
		one := Omission{ID: change.Object, Fields: []object.Pointer{field}}
		isDefaulted := isCreate && !slices.Contains(l.CRDs, change.Object.Resource)
		switch {
		case one.IsBundle():
			bundles.Fields = append(bundles.Fields, field)
		case field == "/status" && (isDefaulted || slices.Contains(statusIsNotHeld, change.Object.Resource)):
		case isRead:
			addUpTo(&l.Omissions, one, MaxAlike, isOfIt)
		}
	}
	if len(bundles.Fields) > 0 {
		addUpTo(&l.Omissions, bundles, MaxAlike, isOfIt)
	}
}
