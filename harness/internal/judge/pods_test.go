package judge

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

var (
	web      = object.ID{Resource: "deployments.apps", Namespace: "default", Name: "web"}
	database = object.ID{Resource: "statefulsets.apps", Namespace: "default", Name: "database"}
)

func (s *story) join(program string, role plan.Role, workload object.ID) *story {
	return s.add(trace.Event{Type: trace.Join, Program: program, Role: role, Object: workload, Subjects: subject(workload)})
}

// stands records a workload's state. It is available if nothing was found.
func (s *story) stands(workload object.ID, found string) *story {
	return s.add(trace.Event{Type: trace.Workload, Program: workload.Name, Object: workload, Failed: found != "", Message: found})
}

func final(e *trace.Event)     { e.Final = true }
func givesUpOn(e *trace.Event) { e.Unavailable = []object.ID{web} }

func in(pod string) func(*trace.Event) { return func(e *trace.Event) { e.Pod = pod } }

func withWeb() *story {
	return written().join("web", plan.Operator, web).stands(web, "web is not available")
}

func withDatabase() *story {
	return withWeb().join("database", plan.Operator, database).stands(database, "database is not available").start("web")
}

func withJob() *story {
	return written().join("hook", plan.Gate, job).stands(job, "it has not ended").start("hook")
}

func withInit() *story {
	return withWeb().join("web/init", plan.Gate, web).begin(1, ca).start("web/init").miss(1, "web/init", ca)
}

func refusedByWeb() *story {
	s := withWeb().start("web").stands(web, "").start("gate").request("gate", "create", key)
	return s.add(trace.Event{Type: trace.Unanswered, Program: "web", Object: object.Services.ID("default", "web")}).reply(500, "failed calling webhook")
}

func refusedOwnWrite() *story {
	return withWeb().start("web").stands(web, "").add(trace.Event{Type: trace.WebhookRefused, Program: "web", Object: object.Services.ID("default", "web")})
}

// refusedAfterRestart has the refusal come after a crash, and after the pod has reached those stages.
func refusedAfterRestart(stages ...string) *story {
	s := withWeb().start("web").stands(web, "").exit("web", 1).start("web")
	for _, stage := range stages {
		s.add(trace.Event{Type: trace.Stage, Program: "web", Message: stage})
	}
	return s.add(trace.Event{Type: trace.WebhookRefused, Program: "web", Object: object.Services.ID("default", "web")}).end()
}

var podExamples = []example{
	{"a workload never becomes available", "", withWeb().start("web").say("web", "cannot listen", "starting the metrics").end().with(givesUpOn), "fail unavailable", `not available; it last said "cannot listen"`},
	{"it does", "", withWeb().start("web").stands(web, "").end(), "pass", "^$"},
	{"a Job fails", "", withJob().exit("hook", 1, "no").stands(job, "it has failed").with(final).end(), "fail gate-fails", `hook exited 1 with "no"`},
	{"it succeeds at its second attempt", "", withJob().exit("hook", 1).start("hook").exit("hook", 0).stands(job, "").end(), "pass", "^$"},
	{"it is replaced by one that succeeds", "", withJob().exit("hook", 1).stands(job, "it has failed").with(final).stands(job, "").start("hook").exit("hook", 0).end(), "pass", "^$"},
	{"it runs out of time", "", withJob().stands(job, "it has failed").with(final).end(), "fail unavailable", "it has failed"},
	{"a Ready pod makes a gate fail", aGate, refusedByWeb().exit("gate", 1).done().end(), "fail gate-fails ready-too-soon", "web was Ready while it refused"},
	{"a Ready pod makes the server refuse Tardy's own write", "", refusedOwnWrite().end(), "fail ready-too-soon", "the server refused an object of the scenario"},
	{"that pod was on its way out", "", refusedOwnWrite().exit("web", 0).start("web").end(), "fail unexpected-exit", ""},
	{"it was Ready only from before its restart", "", refusedAfterRestart("Not ready"), "fail unexpected-exit", ""},
	{"it had turned Ready again", "", refusedAfterRestart("Not ready", trace.StageReady), "fail ready-too-soon unexpected-exit", "web was Ready while"},
	{"it refuses somebody who tries again", "", withWeb().start("web").stands(web, "").add(trace.Event{Type: trace.Unanswered, Program: "web"}).end(), "pass", "^$"},
	{"the gate gets past it, and fails for another reason", aGate, refusedByWeb().ask("gate", "create", key).exit("gate", 1).done().end(), "fail gate-fails", ""},
	{"a container says that another is not up", "", withDatabase().exit("web", 1, "dial tcp 10.96.3.4:5432: connection refused").stands(database, "").start("web").end(),
		"pass / dependency-away", "statefulsets/default/database was not available"},
	{"the other goes away in the middle of a request", "", withDatabase().exit("web", 1, "Error: socket hang up").stands(database, "").start("web").end(),
		"pass / dependency-away", "was not available"},
	{"the other does not exist yet", "", withWeb().start("web").exit("web", 1, "no such host").join("database", plan.Operator, database).stands(database, "").start("web").end(),
		"pass / dependency-away", "was not available"},
	{"the other is a replica", "", withWeb().start("web").with(in("a")).exit("web", 1, "connection refused").with(in("a")).start("web").with(in("b")).end(),
		"pass / dependency-away", "another container"},
	{"there is no other", "", withWeb().start("web").exit("web", 1, "connection refused").start("web").end(), "fail unexpected-exit", ""},
	{"it panics", "", withWeb().start("web").say("web", "panic: boom", "goroutine 1 [running]:", "main.go:12").exit("web", 2, "main.go:12").end(), "fail panic unexpected-exit", `exited 2 with "panic: boom"`},
	{"a mount changed long before", "", withWeb().start("web").with(in("a")).add(trace.Event{Type: trace.Mount, Program: "web", Pod: "a"}).pass(time.Hour).exit("web", 1).with(in("a")).end(),
		"fail unexpected-exit", ""},
	{"it says nothing of that", "", withDatabase().exit("web", 1, vague).stands(database, "").start("web").end(), "fail unexpected-exit", vague},
	{"it says so, and never recovers", "", withDatabase().exit("web", 1, "connection refused").stands(database, "").end().with(givesUpOn), "fail unavailable unexpected-exit", ""},
	{"it says that an object is not there yet", "", withWeb().start("web").request("web", "get", ca).reply(404, "").exit("web", 1, named).start("web").ask("web", "get", ca).end(),
		"pass / dependency-away", "which it could later"},
	{"a liveness probe fails under a fault", late, withWeb().begin(1, ca).start("web").miss(1, "web", ca).exit("web", 143).with(probed).ended(1).end(), "pass / probed-under-fault", "liveness probe"},
	{"it fails without one", "", withWeb().start("web").exit("web", 143).with(probed).end(), "fail unexpected-exit", ""},
	{"an init container fails and says why", late, withInit().exit("web/init", 1, named).ended(1).start("web/init").exit("web/init", 0).end(), "pass / said-why", ""},
	{"it does not say why", late, withInit().exit("web/init", 1, vague).ended(1).start("web/init").exit("web/init", 0).end(), "fail unexpected-exit", "web/init exited 1"},
	{"it waits in silence", lasting, withInit().pass(3 * time.Second).end(), "fail operator-silent", "web/init was held up for 3s"},
	{"the kubelet's Event says it", lasting, withInit().add(trace.Event{Type: trace.KubeEvent, Program: "web/init", Failed: true, Message: "Unhealthy: " + named}).pass(3 * time.Second).end(), "pass", "^the fault .* never ends, so it is enough that web/init said.*$"},
	{"one replica's mount is not another's", "", withWeb().start("web").with(in("a")).start("web").with(in("b")).
		add(trace.Event{Type: trace.Mount, Program: "web", Pod: "b"}).exit("web", 1).with(in("a")).end(), "fail unexpected-exit", ""},
}

func probed(e *trace.Event) { e.Probe = "Liveness probe" }

func TestPods(t *testing.T) { check(t, podExamples) }
