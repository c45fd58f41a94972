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

// studyRuns finds the operators with several replicas, and the mounts that changed while a program ran.
func (l *learner) studyRuns(events []trace.Event, made map[object.ID]creation) {
	running := map[string]int{}
	for _, e := range events {
		_, isMade := made[e.Object]
		switch {
		case e.Type == trace.Start:
			running[e.Program]++
			if running[e.Program] > 1 && l.roles.IsOperator(e.Program) {
				add(&l.Replicated, e.Program)
			}
		case e.Type == trace.Exit:
			running[e.Program]--
		case e.Type == trace.Mount && isMade && running[e.Program] > 0 && e.Object.Resource != object.Pods.Key():
			add(&l.Mounts, scenario.Watches{Program: plan.WorkloadOf(e.Program), Mount: e.Object.Spelled()})
		}
	}
}
