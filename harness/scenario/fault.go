package scenario

import "strings"

// Fault is one thing that goes wrong, from one trigger until another.
type Fault struct {
	// Names the fault for an ended trigger.
	Name string `yaml:"name,omitempty"`

	// The object, or those of `{objects, selector}`, do not exist yet. A get has the status 404, and a list lacks them.
	//
	// Tardy puts off creating an object of the setup or of a step, and holds a program's request to create one. The contents of a late
	// namespace are late too, as are the objects of a late CRD and the pods of a late ServiceAccount. The name may hold `*`. An object
	// that exists when the fault begins cannot be late.
	Late *Target `yaml:"late,omitempty"`
	// The objects are all late, and arrive one by one in an order that the seed picks.
	Reorder []string `yaml:"reorder,omitempty"`
	// The object exists without its `fields`.
	//
	// Tardy puts off its own writes of those fields, and holds a program's write that would fill one. It finds that out by a dry run,
	// so webhooks see such a request twice. An empty value counts as missing. A field that is there when the fault begins stays, and
	// so does what the API server writes itself.
	Incomplete string `yaml:"incomplete,omitempty"`
	// The pods of `{objects, selector}` exist and do not turn Ready.
	Unready *Target `yaml:"unready,omitempty"`
	// An aggregated API (GROUP/VERSION) answers 503 and fails discovery. A CRD (crd/NAME) exists with no conditions, answers 404 and
	// is missing from discovery.
	//
	// If nothing serves such an API, Tardy supplies one with the single resource `placeholders`. To keep a CRD unserved it adds a
	// webhook configuration, which programs can see, and which before Kubernetes 1.28 holds back every new CRD.
	Unserved string `yaml:"unserved,omitempty"`
	// Writes get 500 `failed calling webhook`, or go through if the webhook ignores failures.
	//
	// Give the name of the webhook or of its configuration, or for a conversion webhook that of its CRD. Every webhook behind the same
	// Service goes down with it. One that is called by URL cannot be taken down.
	WebhookDown string `yaml:"webhookDown,omitempty"`
	// The Service (namespace/name) refuses new connections although its pods are Ready, as before kube-proxy has caught up. That
	// includes the API server's, and does not affect a headless Service.
	Unreachable string `yaml:"unreachable,omitempty"`
	// The workload's lookups in DNS get SERVFAIL. Each domain of a resolver's search list is one miss.
	DNSDown string `yaml:"dnsDown,omitempty"`
	// The object's deletion does not finish, so it stays with a `deletionTimestamp`.
	//
	// It has the finalizer `tardy.invalid/lingers`, which programs can see. A pod still stops, and a namespace is still emptied. The
	// name may hold `*`. An object that is already terminating cannot be kept.
	Lingers string `yaml:"lingers,omitempty"`
	// The Secret (namespace/name) and its mounts get a new certificate.
	//
	// If an operator `serves` with the Secret, Tardy updates each `caBundle` too. Any other Secret gets a new CA, and the `caBundle`
	// is up to your programs. Once a backend presents the new certificate, Tardy cuts the API server's connections to it, so that a
	// stale `caBundle` shows. A Secret that does not exist is created.
	Rotate string `yaml:"rotate,omitempty"`
	// A new token appears in the program's token file. When the fault ends, the old one gets 401.
	//
	// No real token expires in under ten minutes, so the proxy spoils the old one's signature. A TokenReview still accepts it. A local
	// program gets a `tokenFile` in its kubeconfig.
	RotateToken string `yaml:"rotateToken,omitempty"`
	// With the value `cluster`: `kube-root-ca.crt` and the programs' `ca.crt` gain a new CA. When the fault ends, the server moves to
	// it and cuts its connections.
	//
	// This restarts the controller manager. Most clients read their CA only once, and so fail it.
	RotateCA string `yaml:"rotateCA,omitempty"`
	// The request is answered with an error.
	Reject *Request `yaml:"reject,omitempty,flow"`
	// The request gets no reply until the fault ends. The server has not seen it, and never will if the client gives up.
	Hold *Request `yaml:"hold,omitempty,flow"`
	// Each such request waits for the time in `by`.
	Delay *Request `yaml:"delay,omitempty,flow"`
	// The server carries the request out, but the connection is cut before the reply.
	Lose *Request `yaml:"lose,omitempty,flow"`
	// Watches get no events until the fault ends, and then all of them in order, while reads and streamed lists stay fresh. With
	// `mount`, a volume keeps its old files, as a kubelet's may for 90 s.
	Stale *Watches `yaml:"stale,omitempty,flow"`
	// Watches end with an `ERROR` event of code 410.
	Expire *Watches `yaml:"expire,omitempty,flow"`
	// The program's connections are cut, and new ones refused. If it has none, its first attempt is reset, since a refusal cannot be
	// observed.
	Outage string `yaml:"outage,omitempty"`
	// The program's open connections, or else its next one, get nothing more and are never closed. New ones work.
	Silent string `yaml:"silent,omitempty"`
	// The program is killed, and started again at once or at `until`. `kube-apiserver` restarts the real server, with cold caches,
	// unless a program has that name.
	Kill string `yaml:"kill,omitempty"`
	// The program is killed, and starts again with the view of the cluster from the trigger `to`.
	//
	// Any API server may answer a list or a watch with `resourceVersion=0` from a cache that lags, and only those go back. An informer
	// that streams its list, as client-go's do by default from v0.35, stays fresh, and the fault then never fires. Allow in `atMost`
	// for a leader's wait for its Lease. The server has a cache for each resource, and those of custom ones catch up a second after the rest.
	Rewind string `yaml:"rewind,omitempty"`
	// A pod of the workload is deleted, and gets its SIGTERM only at `until` or when its grace period is over. Meanwhile its successor
	// starts.
	Evict string `yaml:"evict,omitempty"`
	// The program is stopped with SIGSTOP.
	Pause string `yaml:"pause,omitempty"`
	// The program's kubeconfig is broken.
	Kubeconfig *Kubeconfig `yaml:"kubeconfig,omitempty,flow"`
	// Tardy carries out steps other than gates, for example to replace an object between two requests.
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
	// For hold: lets the server carry the request out, and holds only its reply, while the program's watches go on.
	Reply bool `yaml:"reply,omitempty"`
	// For kill, pause, outage, silent and evict: the one pod to act on, as `leader` (the last to write a Lease) or its number from 0
	// in the order of starting. The default is all pods, and for evict the leader or else the first.
	Replica string `yaml:"replica,omitempty"`
	// For rewind: the earlier moment whose view the program gets.
	To *Trigger `yaml:"to,omitempty,flow"`
	// For rotateToken and rotateCA: makes the steps wait until the fault has ended, since only what a program does after that shows
	// anything.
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

	// When the fault begins.
	From *Trigger `yaml:"from,omitempty,flow"`
	// When the fault ends: a trigger, or `never` for a lasting fault.
	Until *Trigger `yaml:"until,omitempty,flow"`
	// A regular expression that the judge `explains` looks for, in place of its own rule. With it, any kind of fault needs an
	// explanation.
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

// NoSubresource, as the subresource of a Request, leaves out the requests for any subresource.
const NoSubresource = "none"

func (r *Request) String() string {
	if r == nil {
		return ""
	}
	subresource := r.Subresource
	if subresource == NoSubresource {
		subresource = ""
	}
	nonEmpty := func(parts ...string) []string { return strings.Fields(strings.Join(parts, " ")) }
	what := strings.Join(nonEmpty(r.Verb, strings.Join(nonEmpty(r.Resource, r.Namespace, r.Name, subresource), "/")), " ")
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
