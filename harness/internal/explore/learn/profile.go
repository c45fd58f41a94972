package learn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// MaxAlike is how many objects of one resource that are used alike, or writes of one kind, stand for all.
const MaxAlike = 5

// Use is how the programs depend on an object.
type Use struct {
	ID object.ID
	// ByName says that a program asked for it, or mounts it. Otherwise it was only in a list.
	ByName bool
	// GatesStart says that a program cannot start without it, and so cannot say that it is missing.
	GatesStart bool
	// Work says that it is, or holds, what an operator works on. Without it the operator has nothing to do or to explain.
	Work bool
	// BoundBy is set for a role, without which a program fares just as without that binding.
	BoundBy object.ID
}

// Workload is one whose pods keep running.
type Workload struct {
	ID object.ID
	// Name is the one that its programs go by.
	Name string
}

// Omission is some fields that an object could be without for a while.
type Omission struct {
	ID     object.ID
	Fields []object.Pointer
}

// IsBundle reports whether they are caBundles.
func (b Omission) IsBundle() bool { return strings.HasSuffix(string(b.Fields[0]), "/caBundle") }

// ReadCertificate is one that a program reads or mounts, and that Tardy has not issued.
type ReadCertificate struct {
	Secret object.ID
	// ComesLater says that it is made only once the steps have begun.
	ComesLater bool
}

// Trust is a webhook configuration, a CRD or an APIService whose caBundle trusted its backend in the clean runs.
type Trust struct {
	ID object.ID
	// Secrets hold the backend's certificate, or its CA.
	Secrets []object.ID
	// IsKept says that an operator writes it, and so can be expected to follow a rotation.
	IsKept bool
}

// Leader is an operator that holds a Lease of some length.
type Leader struct {
	Program string
	Lease   time.Duration
}

// Rewind is a moment after which something changed that an operator lists with resourceVersion=0.
type Rewind struct {
	Program string
	// Write is the operator's own, before which the moment is. Otherwise it is the end of Step.
	Write scenario.Request
	Step  string
}

// Call is a write that goes through a webhook.
type Call struct {
	Webhook string
	Write   scenario.Request
}

// Lively is a watch that got an event.
type Lively struct {
	Watch scenario.Watches
	// IsEarly says that it got one before the steps, and StepsDone how many of those had ended at its last.
	IsEarly   bool
	StepsDone int
}

// Profile is what the programs depend on, each in the order in which they first did.
type Profile struct {
	Objects              []*Use
	CRDs, APIs, Webhooks []string
	// FirstCalls holds an operator's first of each webhook, where there are steps that may call it sooner.
	FirstCalls []Call
	// CRDsInUse holds those of the CRDs of which there are objects, in no order.
	CRDsInUse []string
	// Certificates are Secrets, and PodsIn the namespaces whose pods a program waits for.
	Certificates, PodsIn []string
	Writes               []scenario.Request
	Watches              []scenario.Watches
	Workloads            []Workload
	// Inputs are the objects of the setup that an operator reads, perhaps long before the steps give it a use for them.
	Inputs []object.ID
	// LastStatuses holds, with its Nth, the last write of a status that is written several times. It has one of each resource.
	LastStatuses []scenario.Request
	// Children has one of each resource.
	Children []Child
	// Users holds the programs that have asked for each object or collection, or whose pods are made of it.
	Users map[object.ID][]string
	// Sample holds a few objects of each resource that changed once the steps had begun.
	Sample           []object.ID
	Lively           []Lively
	Omissions        []Omission
	ReadCertificates []ReadCertificate
	Trusts           []Trust
	Leaders          []Leader
	// Phases are the different things that each gate asks for.
	Phases []scenario.Request
	// Callers are the operators that make requests.
	Callers []string
	// LookUps holds the workloads that look up a Service's name, and Called the Services that pods connect to.
	LookUps []string
	Called  []object.ID
	// Reads are the kinds of get and list that operators send.
	Reads []scenario.Request
	// Deleted holds the namespaces, pods, claims and CRDs that were deleted, and that a program would have seen linger.
	Deleted []object.ID
	Rewinds []Rewind
	// Mounts are those that changed under a program.
	Mounts []scenario.Watches
	// Replicated holds the operators that ran in several pods at once.
	Replicated []string
	// Presented holds, for each certificate that a pod serves, the check that it does.
	Presented []scenario.Check
	// Discovers says that a program reads discovery, and so may trip over any API.
	Discovers bool
	// Sources are the objects read last before a despiteFaults check came true, which that check cannot do without.
	Sources []object.ID
	// Worked says that an operator stored something after Tardy's steps had begun to change the cluster, and HasSample
	// that there are such steps and operators.
	HasSample, Worked bool
	// ReadyAfter is how long the operators took to be ready, and Took how long a clean run was until it came to rest.
	ReadyAfter, Took time.Duration
}

// IsInSample reports whether the request can be for one of the sample's objects.
func (p Profile) IsInSample(r scenario.Request) bool {
	return slices.ContainsFunc(p.Sample, object.ID{Resource: r.Resource, Namespace: r.Namespace, Name: r.Name}.Covers)
}

// EditsOf returns the operators' updates and patches of the object, other than of a subresource.
func (p Profile) EditsOf(id object.ID) []scenario.Request {
	return slices.DeleteFunc(slices.Clone(p.Writes), func(write scenario.Request) bool {
		isEdit := (write.Verb == "update" || write.Verb == "patch") && write.Subresource == "" && slices.Contains(p.Callers, write.Program)
		return !isEdit || id != object.ID{Resource: write.Resource, Namespace: write.Namespace, Name: write.Name}
	})
}

// Describe lists the dependencies for people.
func (p Profile) Describe() []string {
	var all []string
	for _, u := range p.Objects {
		all = append(all, u.ID.String())
	}
	for _, kind := range []struct {
		label string
		names []string
	}{{"CRD", p.CRDs}, {"API", p.APIs}, {"webhook", p.Webhooks}, {"certificate", p.Certificates}} {
		for _, name := range kind.names {
			all = append(all, kind.label+" "+name)
		}
	}
	for _, w := range p.Workloads {
		all = append(all, w.ID.String())
	}
	for _, write := range p.Writes {
		all = append(all, write.String())
	}
	for _, watch := range p.Watches {
		all = append(all, fmt.Sprint(&watch))
	}
	return all
}
