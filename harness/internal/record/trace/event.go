// Package trace is the record of a trial: one JSON line per event, in the order in which they happened.
package trace

import (
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// Format is the version of the trace format, which the first event carries.
const Format = 1

// FileName is the trace's name in a trial's folder.
const FileName = "trace.jsonl"

// SameEnd stands in the place of a check's path for the comparison with the clean runs.
const SameEnd = "same-end"

// Type says what an event is about, and so which of its fields are set.
type Type string

// The types of event. The comment on each is its entry in docs/reference/trace.md.
const (
	// The first event. It has `format`, `scenario`, `seed`, `time`, `explored`, `strict`, `usualNs` and `withoutFaults`.
	Header Type = "trial"
	// The setup is done, and the timeline's clock starts.
	Ready Type = "ready"
	// The operators are ready, and the steps begin.
	StepsBegin Type = "steps"
	// The last event, without which the trial did not finish. It has `unmet`, `unavailable`, `differences`, `differing`, `harms`,
	// `timedOut` and `starved`, and on the skipping clock `realNs`, `followedNs` and `recovered`.
	End Type = "end"
	// A `message` that is worth knowing.
	Note Type = "note"
	// A `program` sends a request, with `verb`, `object` or `path`, `subresource`, `selector`, `version` and `anyVersion`.
	Request Type = "request"
	// The server has accepted a write, whatever becomes of the reply. It has the request's fields.
	Commit Type = "commit"
	// The reply to a `request`, with that one's fields, the `code`, and an error's `message`.
	Response Type = "response"
	// A `fault` begins. Like the fault's other events, it has `message` and `subjects`.
	FaultBegin Type = "fault-begin"
	// A `program` runs into a `fault`. It has `message`, `subjects`, `byName`, `held`, `through` and the request's fields.
	Miss Type = "miss"
	// A `fault` that needs no miss has been carried out.
	FaultFired Type = "fault-fired"
	// Something happens between the beginning of a `fault` and its end.
	FaultStep Type = "fault-step"
	// A `fault` ends.
	FaultEnd Type = "fault-end"
	// A `program` becomes part of the trial, in a `role`. A container has its workload in `object`.
	Join Type = "join"
	// Tardy has waited for an operator or a workload, renewed a certificate or made the server reconnect, as `message` says.
	Wait Type = "wait"
	// Output of a `program` was left out, although it may have mattered.
	Dropped Type = "dropped"
	// A sample of the machine's `load`.
	Load Type = "load"
	// The pod in `object` is meant to end and has nothing running in it, for as long as `failed` is set. Its owners are in `through`.
	IdlePod Type = "idle-pod"
	// The server refused Tardy's write of an `object`, with a `message`. It is `failed` unless a real kubelet would have been refused
	// too.
	Refused Type = "refused"
	// A `program` cannot start yet, for the reason in `message`.
	Blocked Type = "blocked"
	// A `program` starts.
	Start Type = "start"
	// A line of the output of a `program`, in `message`.
	Log Type = "log"
	// A `program` exits. It has `code`, `signal`, `timedOut`, `starved`, `output`, and the `fault` or the `probe` that killed it.
	Exit Type = "exit"
	// The files that a `program` has of an `object` change, as `message` says.
	Mount Type = "mount"
	// The `program` of a gate that only waited, and was excused, is run again.
	Rerun Type = "rerun"
	// A `step` begins. Its place in the plan is in `check`.
	StepBegin Type = "step-begin"
	// A `step` ends, with `failed`, `timedOut`, `starved` and `message`.
	StepEnd Type = "step-end"
	// A `check`, or `same-end`, has become true or has `failed`. What it found is in `message`.
	Check Type = "check"
	// An `object` changes. It has `verb`, `heartbeat`, `filled` and `certificate`. A new one has `labels` and `generateName`, and a
	// Lease `leaseNs` and `holder`.
	Change Type = "change"
	// The `conditions` of an `object` change.
	Conditions Type = "conditions"
	// A Kubernetes Event about an `object`, with its `message`.
	KubeEvent Type = "event"
	// The workload in `object` has become available, or is `failed` while it is not. It is `final` once a Job has failed for good.
	Workload Type = "workload"
	// A `pod` of the workload in `program` has reached the stage in `message`.
	Stage Type = "stage"
	// A `program` depends on an `object`, and `verb` says how, such as `requires` or `looks up`. `through` has a binding's role, or
	// the Secrets behind a `caBundle`.
	Uses Type = "uses"
	// A `program` in a `pod` has passed a `probe`, or is `failed` while it has yet to. It has `limitNs`, `delayNs` and `final`.
	Probe Type = "probe"
	// The `pod` of a `program` is Ready, and has refused a connection to the Service in `object`.
	Unanswered Type = "unanswered"
)

// Event is one line of the trace.
type Event struct {
	// Seq numbers the events, and At is the time on the trial's clock.
	Seq int64         `json:"seq"`
	At  time.Duration `json:"atNs"`
	// Type is one of those above.
	Type Type `json:"type"`
	// Revision places the event in the cluster's own order of changes.
	Revision int64 `json:"revision,omitempty"`
	// Program is the name of an operator, a gate or a workload.
	Program string `json:"program,omitempty"`
	// Pod is the name of the one that acted, for a program that runs in pods.
	Pod string `json:"pod,omitempty"`
	// Role is `operator`, `gate`, `test`, `system`, or `alias` for another name of a container.
	Role plan.Role `json:"role,omitempty"`
	// Step is a step's name.
	Step string `json:"step,omitempty"`
	// Fault counts the plan's faults from 1.
	Fault int `json:"fault,omitempty"`
	// Message is for people, and Object is what the event is about.
	Message string    `json:"message,omitempty"`
	Object  object.ID `json:"object,omitzero"`

	// Verb and Subresource are a request's. Path is that of a request which is not about an object.
	Verb        string `json:"verb,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Path        string `json:"path,omitempty"`
	// Version is the API version that a request asks for.
	Version string `json:"version,omitempty"`
	// Selector is a request's label selector, and Labels are those of an object that was created.
	Selector string            `json:"selector,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// AnyVersion says that a list or a watch has resourceVersion=0, and so accepts old data.
	AnyVersion bool `json:"anyVersion,omitempty"`
	// GenerateName is what the server began a new object's name with.
	GenerateName string `json:"generateName,omitempty"`
	// Heartbeat says that the change altered nothing but times.
	Heartbeat bool `json:"heartbeat,omitempty"`
	// Filled holds the keys, the status or the caBundles that a change gave an object, of those that it could be without.
	Filled []object.Pointer `json:"filled,omitempty"`
	// Certificate says that the change left one in a Secret.
	Certificate bool `json:"certificate,omitempty"`
	// Request is the `seq` of the request that this event follows from.
	Request int64 `json:"request,omitempty"`
	// Code is an HTTP status or an exit status.
	Code int `json:"code,omitempty"`

	// Signal is what ended a program, and Output holds its last lines.
	Signal string   `json:"signal,omitempty"`
	Output []string `json:"output,omitempty"`

	// Check is the check's path in the plan, such as "expect[0]".
	Check string `json:"check,omitempty"`
	// Failed and TimedOut say how a check, a step or a program stands.
	Failed   bool `json:"failed,omitempty"`
	TimedOut bool `json:"timedOut,omitempty"`
	// Starved says that the limit ran out although the programs had been kept from using much of it.
	Starved bool `json:"starved,omitempty"`
	// Real is how long a trial on the skipping clock really took.
	Real time.Duration `json:"realNs,omitempty"`
	// Unmet holds what was found by each expectation that the trial gave up on.
	Unmet []string `json:"unmet,omitempty"`
	// Unavailable holds the workloads that the trial gave up on.
	Unavailable []object.ID `json:"unavailable,omitempty"`
	// SlowStart says that a pod had to wait for `cluster.slowPods`.
	SlowStart bool `json:"slowStart,omitempty"`
	// Followed is for how long after its last fault, step or slow pod a trial that had given up was watched, and Recovered says
	// that all had then come true.
	Followed  time.Duration `json:"followedNs,omitempty"`
	Recovered bool          `json:"recovered,omitempty"`
	// Limit is how long a container that goes on failing its probe has left to run, and Delay how long until it is first
	// probed for readiness.
	Limit time.Duration `json:"limitNs,omitempty"`
	Delay time.Duration `json:"delayNs,omitempty"`
	// Final says that a Job or a pod has failed and will not be tried again, or a probe has reached its threshold.
	Final bool `json:"final,omitempty"`
	// Probe names the probe or the hook for whose failure the kubelet ended a container.
	Probe string `json:"probe,omitempty"`
	// Differences are those from the clean runs that remained.
	Differences []string `json:"differences,omitempty"`
	// Differing says what each of those is about.
	Differing []Place `json:"differing,omitempty"`
	// Harms are what programs did on the way, and in no clean run.
	Harms []Harm `json:"harms,omitempty"`

	// Subjects are the ways to name what a fault concerns. Of a miss, the first is the faulted thing itself.
	Subjects []mention.Subject `json:"subjects,omitempty"`
	// Through holds a pod and its owners, for what happened to the pod and not to a program.
	Through []object.ID `json:"through,omitempty"`
	// ByName says that the program asked for that very thing, and did not just list or discover.
	ByName bool `json:"byName,omitempty"`
	// Held says that the fault kept the request waiting, so that the program got no answer.
	Held bool `json:"held,omitempty"`

	// Conditions are the object's, each with its type, status, reason and message.
	Conditions []object.Condition `json:"conditions,omitempty"`
	// Lease is how long a Lease that was changed lasts, and Holder who has it.
	Lease  time.Duration `json:"leaseNs,omitempty"`
	Holder string        `json:"holder,omitempty"`
	// Load is how much the machine held the trial up since the last sample.
	Load *Sample `json:"load,omitempty"`

	// Format is the version of this format. Scenario, Seed and Time say which trial this is, and when it began.
	Format   int       `json:"format,omitempty"`
	Scenario string    `json:"scenario,omitempty"`
	Seed     int64     `json:"seed,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	// Explored says that explore chose the faults, and not the user.
	Explored bool `json:"explored,omitempty"`
	// Strict says that warnings count as findings.
	Strict bool `json:"strict,omitempty"`
	// Usual holds, by a check's path or a workload's name, the longest that it was not in order in the clean runs. It also
	// has each alarming condition that they end with.
	Usual map[string]time.Duration `json:"usualNs,omitempty"`
	// WithoutFaults holds the findings of a run without faults, which is made for a scenario with a knownFailure.
	WithoutFaults []result.Finding `json:"withoutFaults,omitempty"`
}

// Place is an object, and a field of it or all of it.
type Place struct {
	// Object and Field are as a finding names them.
	Object object.ID `json:"object"`
	Field  string    `json:"field,omitempty"`
	// Minor says that a difference there is only a warning.
	Minor bool `json:"minor,omitempty"`
}

// Asked returns the request in words, such as "get configmaps/demo/ca".
func (e Event) Asked() string {
	switch {
	case e.Object.Resource == "":
		return e.Verb + " " + e.Path
	case e.Subresource != "":
		return e.Verb + " " + e.Object.String() + "/" + e.Subresource
	}
	return e.Verb + " " + e.Object.String()
}

// Succeeded reports whether the event is a reply with a 2xx or 1xx status.
func (e Event) Succeeded() bool { return e.Type == Response && e.Code > 0 && e.Code < 300 }

// Wrote reports whether the event is a program's creating or changing an object.
func (e Event) Wrote() bool { return e.Type == Commit && !strings.HasPrefix(e.Verb, "delete") }

// Reads reports whether the event is about a get, a list or a watch.
func (e Event) Reads() bool { return IsRead(e.Verb) }

// IsRead reports whether a request with that verb changes nothing.
func IsRead(verb string) bool { return verb == "get" || verb == "list" || verb == "watch" }

// Roles returns those of the plan's programs, and of the programs that joined during the trial.
func Roles(p *plan.Plan, events []Event) plan.Roles {
	roles := p.Roles()
	for i := range events {
		if events[i].Type == Join {
			roles[events[i].Program] = events[i].Role
		}
	}
	return roles
}

// LogName returns the name of a program's log in a trial's folder.
func LogName(program string) string { return strings.ReplaceAll(program, "/", "_") + ".log" }

// The ways in which a workload uses an object, as the Verb of a Uses event.
const (
	// UseRequired keeps its pods from starting, and UseOptional does not.
	UseRequired = "requires"
	UseOptional = "prefers"
	// UseBinding gives its account the rights of the role in Through.
	UseBinding = "is bound by"
	// UseCertificate is a mounted certificate that Tardy issues. Through holds the Service that presents it, if any.
	UseCertificate = "presents"
	// UseTrust ends a clean run, for a webhook configuration or an API whose caBundle trusts its backend. Through holds
	// the Secrets with that certificate or its CA.
	UseTrust = "trusts"
)

// The stages of a pod that are no kind of waiting, as the Message of a Stage event.
const (
	StageReady     = "Ready"
	StageCompleted = "Completed"
	StageGone      = "Gone"
)
