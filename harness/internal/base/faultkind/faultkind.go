// Package faultkind is the table of the kinds of fault. Validation, defaults, the checks of what a cluster can
// carry out and the judges all read it. What a fault does is its effect, in the package fault.
package faultkind

import (
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
)

// Traits is one row of the table. A value that is left out is the most cautious one.
type Traits struct {
	// Name is the fault's key in a scenario.
	Name string
	// Names says what the key's value stands for, if that is a plain string.
	Names Referent
	// Options are the other keys that only some kinds take.
	Options []string
	Ends    Ending
	// Missed says that it fires when a program runs into it. Any other fault fires when it is carried out.
	Missed bool
	// OnRunning says that it acts on programs that run, so without a from it begins when the operators are ready.
	OnRunning bool
	// OnPods says that the program which it names has to run in pods.
	OnPods bool
	// Needs is what a cluster must be capable of, beyond what the things that the fault names call for.
	Needs capability.Set
	Reach Reach
	// Family is what it has in common with other kinds, as a program sees it.
	Family Family
	// Severs says that a program which it hits loses its open connections, and has to watch again.
	Severs bool
	// Stalls says that a program which it hits can get no work done while it is on.
	Stalls bool
	// Withholds says that it keeps objects, or fields of them, from existing. To a list it looks as if there were less to do.
	Withholds bool
	// RenewsCredentials says that it replaces those by which programs and the API server know each other.
	RenewsCredentials bool
	// ToNotice is how long a correct program may take to find out that it was hit, if the fault gives no sign.
	ToNotice time.Duration
}

// Family is a group of faults that bring out the same flaws. Its name is stored with known findings, so it never changes.
type Family string

// The families.
const (
	Absence      Family = "absence"
	Failure      Family = "failure"
	Lag          Family = "lag"
	CutOff       Family = "cut-off"
	Restart      Family = "restart"
	Rotation     Family = "rotation"
	Change       Family = "change"
	SlowDeletion Family = "slow-deletion"
)

// Ending is how a fault ends when its scenario gives no until.
type Ending int

const (
	// It is over once it has been carried out.
	AtOnce Ending = iota
	// It ends 100ms to 1s after a program first runs into it.
	AfterMiss
	// It ends 100ms to 1s after it began.
	AfterMoment
	// It ends after 2m, in which the old credentials and the new are both good.
	AfterOverlap
	// It ends after one request, or as many as `times` says.
	AfterRequest
	// It never ends.
	Never
)

// Overlap is twice the period at which client libraries read their token file again.
const Overlap = 2 * time.Minute

// ToNoticeSilence is what a correct program may need to notice a silent connection. Go's clients ping after 30 s and wait
// for 15 s more. Others end a watch themselves after five minutes.
const ToNoticeSilence = 6 * time.Minute

// ToReconnect is ample for the API server to start, and for its clients to come back.
const ToReconnect = 30 * time.Second

// APIServer is the name by which kill means the API server, unless a program has that name.
const APIServer = "kube-apiserver"

// The stages at which unready can keep a pod. That of an init container is InitStage and its name.
const (
	Unscheduled = "unscheduled"
	Pulling     = "pulling"
	InitStage   = "init/"
)

// Stopping is the stage of a pod that has been deleted, and whose containers have not been told yet.
const Stopping = "stopping"

// Reach is whom a fault can affect.
type Reach int

const (
	// WholeCluster may affect anybody, so the fault is refused on a cluster that has other users.
	WholeCluster Reach = iota
	// OwnPrograms affects only the trial's programs and their requests.
	OwnPrograms
	// NamedObjects affects the objects that it names, which on a shared cluster must be the trial's own.
	NamedObjects
)

var table = []Traits{
	{Name: "late", Family: Absence, Withholds: true, Ends: AfterMiss, Missed: true, Reach: NamedObjects},
	{Name: "reorder", Family: Absence, Withholds: true, Options: []string{"gap", "ordered"}, Ends: AfterMiss, Missed: true, Reach: NamedObjects},
	{Name: "incomplete", Family: Absence, Withholds: true, Names: Object, Options: []string{"fields"}, Ends: AfterMiss, Missed: true, Needs: capability.ProxiedControllers, Reach: NamedObjects},
	{Name: "unready", Family: Absence, Options: []string{"at"}, Ends: AfterMiss, Missed: true, Reach: NamedObjects},
	{Name: "unserved", Family: Absence, Names: API, Ends: AfterMiss, Missed: true, Reach: NamedObjects},
	{Name: "webhookDown", Family: Absence, Names: Webhook, Options: []string{"hangs"}, Ends: AfterMiss, Missed: true, Reach: NamedObjects},
	{Name: "unreachable", Family: Absence, Names: Service, Ends: AfterMiss, Missed: true, Needs: capability.StandInNetwork, Reach: NamedObjects},
	{Name: "dnsDown", Family: Absence, OnPods: true, Names: Program, Options: []string{"hangs"}, Ends: AfterMiss, Missed: true, Needs: capability.StandInNetwork, Reach: OwnPrograms},
	{Name: "lingers", Family: SlowDeletion, Names: Object, Ends: AfterMiss, Missed: true, Reach: NamedObjects},
	{Name: "rotate", Family: Rotation, Names: Secret, Options: []string{"ca"}, OnRunning: true, Reach: NamedObjects},
	{Name: "rotateToken", Family: Rotation, RenewsCredentials: true, Names: Program, Options: []string{"beforeSteps"}, Ends: AfterOverlap, OnRunning: true, Reach: OwnPrograms},
	{Name: "rotateCA", Family: Rotation, RenewsCredentials: true, Options: []string{"beforeSteps"}, Ends: AfterOverlap, OnRunning: true, Needs: capability.ProxiedControllers},
	{Name: "reject", Family: Failure, Stalls: true, Options: []string{"code", "message", "times"}, Ends: AfterRequest, Missed: true, Reach: OwnPrograms},
	{Name: "hold", Family: Lag, Stalls: true, Options: []string{"reply"}, Ends: AfterMiss, Missed: true, Reach: OwnPrograms},
	{Name: "delay", Family: Lag, Options: []string{"by"}, Ends: AfterMiss, Missed: true, Reach: OwnPrograms},
	{Name: "lose", Family: Failure, Options: []string{"times"}, Ends: AfterRequest, Missed: true, Reach: OwnPrograms},
	{Name: "stale", Family: Lag, Ends: AfterMiss, Missed: true, Reach: OwnPrograms},
	{Name: "expire", Family: Lag, Ends: AfterMiss, Missed: true, Reach: OwnPrograms},
	{Name: "rewind", Family: Lag, Stalls: true, Names: Program, Options: []string{"to"}, Ends: AfterMiss, Missed: true, OnRunning: true, Reach: OwnPrograms},
	{Name: "outage", Family: CutOff, Severs: true, Names: Program, Options: []string{"replica"}, Ends: AfterMiss, Missed: true, Reach: OwnPrograms},
	{Name: "silent", Family: CutOff, Severs: true, Stalls: true, ToNotice: ToNoticeSilence, Names: Program, Options: []string{"replica"}, OnRunning: true, Reach: OwnPrograms},
	{Name: "kill", Family: Restart, Stalls: true, Names: Program, Options: []string{"signal", "replica"}, OnRunning: true, Reach: OwnPrograms},
	{Name: "evict", Family: Restart, Stalls: true, OnPods: true, Names: Program, Options: []string{"replica"}, Ends: AfterMoment, OnRunning: true, Needs: capability.StandInKubelet, Reach: OwnPrograms},
	{Name: "pause", Family: CutOff, Stalls: true, Names: Program, Options: []string{"replica"}, Ends: AfterMoment, OnRunning: true, Reach: OwnPrograms},
	{Name: "kubeconfig", Family: CutOff, Ends: Never, Reach: OwnPrograms},
	{Name: "do", Family: Change, OnRunning: true, Reach: NamedObjects},
}

// All returns the table.
func All() []Traits { return table }

// Of returns the row of a kind, or the zero row.
func Of(name string) Traits {
	for _, traits := range table {
		if traits.Name == name {
			return traits
		}
	}
	return Traits{}
}

// Taking returns the kinds that take each option.
func Taking() map[string][]string {
	kinds := map[string][]string{}
	for _, traits := range table {
		for _, option := range traits.Options {
			kinds[option] = append(kinds[option], traits.Name)
		}
	}
	return kinds
}
