package learn

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// studyPod takes what the trace says of a workload, and of what its pods are made of.
func (l *learner) studyPod(e trace.Event, made map[object.ID]creation) {
	_, isMade := made[e.Object]
	if e.Verb == trace.UseName {
		add(&l.LookUps, plan.WorkloadOf(e.Program))
	}
	switch {
	case !isMade, e.Object.IsPattern() && e.Verb == trace.UseCertificate, e.Verb == trace.UseBinding, e.Verb == trace.UseTrust:
	case e.Verb == trace.UseAddress:
		if e.Object.IsOne() {
			add(&l.Called, e.Object)
		}
	case e.Type == trace.Join:
		if l.roles.IsOperator(e.Program) {
			add(&l.Workloads, Workload{ID: e.Object, Name: plan.WorkloadOf(e.Program)})
		}
	case e.Verb == trace.UseCertificate:
		secret := e.Object.Namespace + "/" + e.Object.Name
		add(&l.Certificates, secret)
		for _, service := range e.Through {
			add(&l.Presented, scenario.Check{TLS: service.Namespace + "/" + service.Name, Secret: secret})
		}
	default:
		u := l.use(e.Object)
		u.ByName = true
		u.GatesStart = u.GatesStart || e.Verb == trace.UseRequired
	}
}
