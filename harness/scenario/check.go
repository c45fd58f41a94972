package scenario

// Check is a statement about the cluster or the trial that is true or false at each moment.
type Check struct {
	// One object, as resource/namespace/name or resource/name. By itself it says that the object exists.
	Object string `yaml:"object,omitempty"`
	// Several objects, as resource or resource/namespace.
	Objects string `yaml:"objects,omitempty"`
	// A label selector for objects.
	Selector string `yaml:"selector,omitempty"`
	// A condition of the object: Ready means Ready=True.
	Condition string `yaml:"condition,omitempty"`
	// Says that the object or file does not exist.
	Absent bool `yaml:"absent,omitempty"`
	// The requests to count.
	Requests *Request `yaml:"requests,omitempty,flow"`
	// Counts only the requests that the server accepted.
	Accepted bool `yaml:"accepted,omitempty"`
	// A CEL expression over self (object), items (objects) or count (requests). In always, oldSelf is the object before each change.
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
	// Makes the check hold even under a lasting fault.
	DespiteFaults bool `yaml:"despiteFaults,omitempty"`
}

// Request selects requests to the API server. A field that is left out matches any.
type Request struct {
	// The name of an operator, a gate or a workload whose pods run, or controller-manager.
	Program string `yaml:"program,omitempty"`
	// An RBAC verb: get, list, watch, create, update, patch, delete or deletecollection.
	Verb string `yaml:"verb,omitempty"`
	// A resource, spelled in any way that kubectl takes.
	Resource string `yaml:"resource,omitempty"`
	// A subresource, such as status.
	Subresource string `yaml:"subresource,omitempty"`
	// The namespace.
	Namespace string `yaml:"namespace,omitempty"`
	// The object's name, in the URL or in the body of a create.
	Name string `yaml:"name,omitempty"`
	// Which of the matching requests is meant, counting from 1.
	Nth Count `yaml:"nth,omitempty"`
}

// Trigger is a moment in a trial: one of the keys below, or a check coming true.
type Trigger struct {
	// Never is the word never, which makes a fault last.
	Never bool `yaml:"-"`
	// A request, before the server sees it.
	Request *Request `yaml:"request,omitempty"`
	// A request, after the server has answered and before the program sees the reply.
	Response *Request `yaml:"response,omitempty"`
	// The number of times that programs have run into this fault.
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
	// The time after which it fires anyway. The default is 10s in an until, and no limit elsewhere.
	AtMost Span `yaml:"atMost,omitempty"`
}
