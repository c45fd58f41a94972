package scenario

// Check is a statement about the cluster or the trial that is true or false at each moment.
//
// Objects are seen in their storage version, and those of an aggregated API not at all. Files are looked at every 10 ms, and
// certificates every 50 ms.
type Check struct {
	// One object, as resource/namespace/name or resource/name. By itself it says that the object exists.
	Object string `yaml:"object,omitempty"`
	// Several objects, as resource or resource/namespace.
	Objects string `yaml:"objects,omitempty"`
	// A label selector for objects.
	Selector string `yaml:"selector,omitempty"`
	// A condition of the object, such as `Degraded=False`. `Ready` means `Ready=True`.
	Condition string `yaml:"condition,omitempty"`
	// Says that the object or file does not exist.
	Absent bool `yaml:"absent,omitempty"`
	// The requests to count.
	Requests *Request `yaml:"requests,omitempty,flow"`
	// Counts only the requests that the server accepted.
	Accepted bool `yaml:"accepted,omitempty"`
	// A CEL expression over `self` (an object), `items` (objects) or `count` (requests).
	//
	// One that reads a missing field is false, so guard an invariant with `has(self.status)`. In `always`, `oldSelf` is the object
	// before each change, and a check that uses it says nothing of a creation or a deletion.
	CEL string `yaml:"cel,omitempty"`
	// A file that exists.
	File string `yaml:"file,omitempty"`
	// A Service, as namespace/name, that serves the certificate in secret.
	TLS string `yaml:"tls,omitempty"`
	// The Secret for tls, as namespace/name.
	Secret string `yaml:"secret,omitempty"`
	// A webhook, its configuration, its CRD or an APIService, by name, whose caBundle trusts what its backend serves.
	Trusts string `yaml:"trusts,omitempty"`
}

// Expectation is a check that must come true.
type Expectation struct {
	Check `yaml:",inline"`
	// Makes the check apply even under a lasting fault, or after a failed step.
	DespiteFaults bool `yaml:"despiteFaults,omitempty"`
}

// Request selects requests to the API server. A field that is left out matches any.
type Request struct {
	// The name of an operator, a gate or a workload whose pods run, or `controller-manager`. Without it, the controller manager
	// matches only if there is no other program.
	Program string `yaml:"program,omitempty"`
	// An RBAC verb: `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`. A server-side apply is a
	// `patch`, and `list` also matches a watch that streams the initial objects.
	Verb string `yaml:"verb,omitempty"`
	// A resource, spelled in any way that kubectl takes.
	Resource string `yaml:"resource,omitempty"`
	// A subresource, such as status, or `none` for only the object itself.
	Subresource string `yaml:"subresource,omitempty"`
	// The namespace, in which `*` stands for a part that is made up in each run.
	Namespace string `yaml:"namespace,omitempty"`
	// The object's name, in the URL or in the body of a create. It may hold `*` too.
	Name string `yaml:"name,omitempty"`
	// Which of the matching requests is meant, counting from 1. A fault starts at that one, and acts on as many as `times` says.
	Nth Count `yaml:"nth,omitempty"`
}

// Trigger is a moment in a trial: one of the keys below, or a check coming true.
//
// Without `then`, a `request`, `response`, `missed` or `step` trigger holds the program or the next step until the fault has begun
// or ended. Requests and log lines count from the start of the trial, but in an `until` from the beginning of the fault.
type Trigger struct {
	// Never is the word never, which makes a fault last.
	Never bool `yaml:"-"`
	// A request, before the server sees it.
	Request *Request `yaml:"request,omitempty"`
	// A request, after the server has answered and before the program sees the reply.
	Response *Request `yaml:"response,omitempty"`
	// In an `until`: the number of times that programs have run into this fault.
	Missed Count `yaml:"missed,omitempty"`
	// A step that has finished.
	Step string `yaml:"step,omitempty"`
	// A fault that has ended.
	Ended string `yaml:"ended,omitempty"`
	// A regular expression that a line of a program's output matches.
	Log string `yaml:"log,omitempty"`
	// In a step's wait: the programs are at rest. With same-end, the objects must then be as they are there in the clean runs.
	Rest bool `yaml:"rest,omitempty"`
	// A time from when the waiting began.
	After *Span `yaml:"after,omitempty"`
	Check `yaml:",inline"`
	// For request, response and log: a step that has to finish before any of those counts.
	Since string `yaml:"since,omitempty"`
	// A further wait.
	Then Span `yaml:"then,omitempty"`
	// The time after which it fires anyway, with a note. The default is 10s in an `until`, and no limit elsewhere.
	AtMost Span `yaml:"atMost,omitempty"`
}
