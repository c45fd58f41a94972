package scenario

import "strings"

// Fault is one thing that goes wrong, from one trigger until another.
type Fault struct {
	// Names the fault for an ended trigger.
	Name string `yaml:"name,omitempty"`

	// Objects that do not exist yet.
	Late *Target `yaml:"late,omitempty"`
	// Objects that are all late, and arrive one by one in an order that the seed picks.
	Reorder []string `yaml:"reorder,omitempty"`
	// An object that exists without the fields that fields lists.
	Incomplete string `yaml:"incomplete,omitempty"`
	// Pods that exist and do not turn Ready.
	Unready *Target `yaml:"unready,omitempty"`
	// An aggregated API (GROUP/VERSION) whose backend is away, or a CRD (crd/NAME) that is not yet served.
	Unserved string `yaml:"unserved,omitempty"`
	// A webhook whose backend is away: its name, its configuration's, or its CRD's for conversion.
	WebhookDown string `yaml:"webhookDown,omitempty"`
	// A Service, as namespace/name, that refuses connections although its pods are Ready.
	Unreachable string `yaml:"unreachable,omitempty"`
	// A workload whose lookups in DNS fail.
	DNSDown string `yaml:"dnsDown,omitempty"`
	// An object whose deletion does not finish.
	Lingers string `yaml:"lingers,omitempty"`
	// A Secret, as namespace/name, that gets a new serving certificate.
	Rotate string `yaml:"rotate,omitempty"`
	// A program that gets a new token. The old one stops working when the fault ends.
	RotateToken string `yaml:"rotateToken,omitempty"`
	// The word cluster. Programs are given a second CA, and the API server moves to it when the fault ends.
	RotateCA string `yaml:"rotateCA,omitempty"`
	// Requests that are answered with an error.
	Reject *Request `yaml:"reject,omitempty,flow"`
	// Requests that wait, unseen by the server, until the fault ends.
	Hold *Request `yaml:"hold,omitempty,flow"`
	// Requests that each wait for the time in by.
	Delay *Request `yaml:"delay,omitempty,flow"`
	// Requests that the server carries out and whose replies are lost.
	Lose *Request `yaml:"lose,omitempty,flow"`
	// Watches that fall behind, then catch up in order, or a mount that does.
	Stale *Watches `yaml:"stale,omitempty,flow"`
	// Watches that end with 410 Gone.
	Expire *Watches `yaml:"expire,omitempty,flow"`
	// A program whose connections are cut and refused.
	Outage string `yaml:"outage,omitempty"`
	// A program whose open connections get nothing more, and are not closed.
	Silent string `yaml:"silent,omitempty"`
	// A program, or kube-apiserver, that is killed and then started again.
	Kill string `yaml:"kill,omitempty"`
	// A program that is killed, and starts again with an old view of the cluster.
	Rewind string `yaml:"rewind,omitempty"`
	// A workload whose pod is deleted, and goes on running beside its successor.
	Evict string `yaml:"evict,omitempty"`
	// A program that is stopped with SIGSTOP.
	Pause string `yaml:"pause,omitempty"`
	// A program whose kubeconfig is broken.
	Kubeconfig *Kubeconfig `yaml:"kubeconfig,omitempty,flow"`
	// Steps other than gates, run when the fault begins.
	Do []Step `yaml:"do,omitempty"`

	// For reorder: keeps the order as listed. A plan sets it once the order is drawn.
	Ordered bool `yaml:"ordered,omitempty"`
	// For reorder: the time between two arrivals. The default is 50ms..300ms.
	Gap *Span `yaml:"gap,omitempty"`
	// For incomplete: JSON pointers, such as /status or /data/ca.crt.
	Fields []string `yaml:"fields,omitempty,flow"`
	// For unready: the stage at which the pods stay, which is unscheduled, pulling or init/NAME. By default they are Running.
	At string `yaml:"at,omitempty"`
	// For webhookDown and dnsDown: gives no answer at all, so that the caller waits for its own timeout.
	Hangs bool `yaml:"hangs,omitempty"`
	// For kill, pause, outage, silent and evict: the one pod to act on, as leader or as its number, counting from 0.
	Replica string `yaml:"replica,omitempty"`
	// For rewind: the earlier moment whose view the program gets.
	To *Trigger `yaml:"to,omitempty,flow"`
	// For rotateToken and rotateCA: makes the steps wait until the fault has ended.
	BeforeSteps bool `yaml:"beforeSteps,omitempty"`
	// For rotate: replaces the CA too.
	CA bool `yaml:"ca,omitempty"`
	// For reject: the HTTP status. The default is 500.
	Code int `yaml:"code,omitempty"`
	// For reject: the message, in place of the server's usual one.
	Message string `yaml:"message,omitempty"`
	// For reject and lose: how many requests. The default is 1, or no limit when there is an until.
	Times Count `yaml:"times,omitempty"`
	// For delay: how long each request waits.
	By *Span `yaml:"by,omitempty"`
	// For kill: KILL (the default), TERM, INT, HUP or QUIT.
	Signal string `yaml:"signal,omitempty"`

	// When the fault begins. The default is the start.
	From *Trigger `yaml:"from,omitempty,flow"`
	// When the fault ends: a trigger, or never.
	Until *Trigger `yaml:"until,omitempty,flow"`
	// A regular expression that the explains judge looks for, in place of its own rule.
	Mentions string `yaml:"mentions,omitempty"`
}

// Target is one object, written as a string, or the objects that a selector matches.
type Target struct {
	// Object is the string form, resource/namespace/name.
	Object string `yaml:"-"`
	// The objects, as resource or resource/namespace.
	Objects string `yaml:"objects"`
	// A label selector.
	Selector string `yaml:"selector,omitempty"`
}

func (t *Target) String() string {
	switch {
	case t == nil:
		return ""
	case t.Selector != "":
		return t.Objects + " with " + t.Selector
	}
	return t.Object + t.Objects
}

// Watches selects a program's watches of a resource.
type Watches struct {
	// The program. The default is every operator and gate.
	Program string `yaml:"program,omitempty"`
	// The resource, spelled in any way that kubectl takes.
	Resource string `yaml:"resource,omitempty"`
	// For stale, in place of resource: a mounted Secret or ConfigMap, as resource/namespace/name.
	Mount string `yaml:"mount,omitempty"`
}

func (w *Watches) String() string {
	if w == nil {
		return ""
	}
	if w.Mount != "" {
		return (&Request{Program: w.Program, Verb: "mount", Resource: w.Mount}).String()
	}
	return (&Request{Program: w.Program, Verb: "watch", Resource: w.Resource}).String()
}

// Kubeconfig breaks a program's kubeconfig.
type Kubeconfig struct {
	// An operator's or a gate's name.
	Program string `yaml:"program"`
	// How: missing, malformed-ca, wrong-ca or unauthorized.
	Broken string `yaml:"broken"`
}

func (k *Kubeconfig) String() string {
	if k == nil {
		return ""
	}
	return k.Program + " " + k.Broken
}

func (r *Request) String() string {
	if r == nil {
		return ""
	}
	nonEmpty := func(parts ...string) []string { return strings.Fields(strings.Join(parts, " ")) }
	what := strings.Join(nonEmpty(r.Verb, strings.Join(nonEmpty(r.Resource, r.Namespace, r.Name, r.Subresource), "/")), " ")
	if what == "" {
		what = "any request"
	}
	if r.Program != "" {
		return what + " by " + r.Program
	}
	return what
}

// Lasting reports whether the fault is written never to end.
func (f Fault) Lasting() bool { return f.Until != nil && f.Until.Never }
