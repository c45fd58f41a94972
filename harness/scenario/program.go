package scenario

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
)

// Command is a line for sh -c, or else an argument list that no shell sees.
type Command struct {
	Shell string
	Argv  []string
	// Func, in a scenario that is built in Go, runs in this process instead. It must return when ctx ends, and what it
	// writes to the logr.Logger in ctx is its output. An error counts as exit status 1.
	Func func(ctx context.Context, config *rest.Config) error `cbor:"-"`
}

// IsZero reports whether there is no command.
func (c Command) IsZero() bool { return c.Shell == "" && len(c.Argv) == 0 && c.Func == nil }

// Program is what operators and gates have in common.
type Program struct {
	// The command: a list is the argument list, and a string goes to `sh -c`. Whatever it leaves running is ended with it.
	Run Command `yaml:"run,omitempty"`
	// The folder that it runs in, and that its command is relative to. The default is the scenario's.
	Dir string `yaml:"dir,omitempty"`
	// Environment variables.
	Env map[string]string `yaml:"env,omitempty"`
	// The variables that it gets from Tardy's environment, beyond a few such as `PATH`. Their values are redacted in the results.
	//
	// A name may hold `*`, which does not cover the variables that lead to another cluster or a shared cache, such as
	// `KUBERNETES_SERVICE_HOST`, `HELM_KUBE*` and `XDG_CACHE_HOME`.
	PassEnv []string `yaml:"passEnv,omitempty,flow"`
	// The namespace/name whose permissions it has. It is cluster admin when this is omitted.
	ServiceAccount string `yaml:"serviceAccount,omitempty"`
	// Secrets and ConfigMaps as files under `${mounts}`, updated as a kubelet does, by swapping a `..data` link. The program does not
	// start while one is missing.
	Mounts []Mount `yaml:"mounts,omitempty"`
	// Puts the service account's files, and mounts with an absolute `at`, where a pod has them, as `rest.InClusterConfig` and a stock
	// `--leader-elect` need. It takes Linux 5.2 with user namespaces.
	InCluster bool `yaml:"inCluster,omitempty"`
}

// Operator runs until the trial ends and is restarted when it exits, as a pod would be.
type Operator struct {
	// Names the program in faults, triggers and findings.
	Name    string `yaml:"name"`
	Program `yaml:",inline"`
	// For kind, in place of `run`: the setup's Deployment, StatefulSet, DaemonSet or Pod, with one replica, whose first container it
	// is.
	Workload string `yaml:"workload,omitempty"`
	// The object of the setup, usually its Deployment, that is left out because it runs here instead.
	Replaces string `yaml:"replaces,omitempty"`
	// The Services that it backs, for webhooks and aggregated APIs. Such operators start before the other programs, so that only a
	// fault makes a backend late.
	Serves []Serve `yaml:"serves,omitempty"`
	// What the steps wait for before they begin.
	Ready *Trigger `yaml:"ready,omitempty"`
	// How long they wait for it. The default is 30s.
	ReadyWithin time.Duration `yaml:"readyWithin,omitempty"`
}

// Mount projects a Secret or a ConfigMap into a folder.
type Mount struct {
	// The Secret's namespace/name.
	Secret string `yaml:"secret,omitempty"`
	// The ConfigMap's namespace/name.
	ConfigMap string `yaml:"configMap,omitempty"`
	// The folder under ${mounts}, or with inCluster an absolute path. The default is the object's name.
	At string `yaml:"at,omitempty"`
	// Lets the program start, with an empty folder, while the object is missing.
	Optional bool `yaml:"optional,omitempty"`
}

// Serve routes a Service to a port of the operator.
type Serve struct {
	// The Service's namespace/name. It is created if the scenario does not have it.
	Service string `yaml:"service"`
	// The loopback port that the operator listens on, usually ${port:NAME}. For a workload it is the container's.
	Port string `yaml:"port"`
	// The namespace/name of a Secret to issue the serving certificate into. Tardy then fills in each `caBundle` that points at the
	// Service, and skips cert-manager's objects.
	Secret string `yaml:"secret,omitempty"`
	// How long that certificate is valid. Tardy renews it after two thirds of that. The default is a year.
	Lifetime time.Duration `yaml:"lifetime,omitempty"`
}

// The outcomes that a gate can be held to.
const (
	Succeeds = "succeeds"
	Fails    = "fails"
)

// Step does one thing. One with `run` is a gate.
//
// `apply`, `patch` and `delete` keep trying until their timeout, unless the server denies them. A step with `chart` is `helm
// upgrade --install`, and takes the keys of a chart. It keeps none of the earlier values, and leaves `crds/` alone.
type Step struct {
	// Names the step in triggers, faults and findings. The default is step-N.
	Name string `yaml:"name,omitempty"`
	// A path of manifests, or an inline object, for a server-side apply.
	Apply *Manifest `yaml:"apply,omitempty"`
	// Changes objects.
	Patch *Patch `yaml:"patch,omitempty"`
	// Deletes one object, those of a path of manifests, or `{objects, selector}`. With `wait: true` the step ends only when they are
	// gone.
	//
	// The text is a path if there is such a file or folder. A folder that reads as an object, such as `namespaces/shop`, needs `./`
	// before it, or `{path: FOLDER}`.
	Delete string `yaml:"delete,omitempty"`
	// DeleteAll is the forms of delete for several objects. Delete itself is always the name of one.
	DeleteAll *Deletion `yaml:"-"`
	// Chart installs a release, or upgrades it if it is there. In a file its keys are among the step's own.
	Chart *Chart `yaml:"-"`
	// Uninstalls a release, as NAME or NAMESPACE/NAME, and runs its hooks. It takes `wait: true` too.
	Uninstall string `yaml:"uninstall,omitempty"`
	// WaitUntilGone is wait: true, with which a delete or an uninstall ends only when its objects are gone.
	WaitUntilGone bool `yaml:"-"`
	// Waits for a trigger.
	Wait *Trigger `yaml:"wait,omitempty"`
	// A command that runs your own tests, in place of `run`. Its requests are traced, and no fault is put into them.
	//
	// A plain call of `go test`, `ginkgo` or `chainsaw test` is built once, before any trial, and explore takes its tests one by one.
	// Any other command is one test.
	Test Command `yaml:"test,omitempty"`
	// For test: the name of the one to run, as explore shows it.
	Only string `yaml:"only,omitempty"`
	// For test: a trigger at which it is killed, such as the first request of its cleanup, or `never`. With this it only makes work,
	// and is not judged.
	StopAt  *Trigger `yaml:"stopAt,omitempty,flow"`
	Program `yaml:",inline"`
	// The limit on the step, and on each run of a gate. The default is 30s, and for a test 10m.
	Timeout time.Duration `yaml:"timeout,omitempty"`
	// How many times the gate is run again after a non-zero exit. A run that a fault killed is repeated without using up a try.
	Retries int `yaml:"retries,omitempty"`
	// `succeeds` or `fails`: what the gate has to do, whatever the faults.
	Outcome string `yaml:"outcome,omitempty"`
	// What the gate claims by exiting 0. A guard counts as false only if it was false from the gate's last read of those objects to
	// its exit.
	Guards []Check `yaml:"guards,omitempty"`
}

// IsGate reports whether the step runs a program, which may be a test.
func (s Step) IsGate() bool { return !s.Run.IsZero() || s.IsTest() }

// IsTest reports whether the step runs the user's own tests.
func (s Step) IsTest() bool { return !s.Test.IsZero() }

// AsProgram returns the step's program, with a test's command as its Run.
func (s Step) AsProgram() Program {
	if s.IsTest() {
		s.Run = s.Test
	}
	return s.Program
}

// nameAt is the step's name, or the default for the step at that index.
func (s Step) nameAt(index int) string {
	if s.Name != "" {
		return s.Name
	}
	return fmt.Sprintf("step-%d", index+1)
}

// StepName returns the name of the step at the index, which is step-N unless it was given one.
func (s *Scenario) StepName(index int) string { return s.Steps[index].nameAt(index) }

// Patch is a JSON merge patch.
type Patch struct {
	// The object, as resource/namespace/name.
	Object string `yaml:"object,omitempty"`
	// In place of object: each that exists of these, as resource or resource/namespace. There must be one.
	Objects string `yaml:"objects,omitempty"`
	// A label selector for objects.
	Selector string `yaml:"selector,omitempty"`
	// A subresource, such as status.
	Subresource string `yaml:"subresource,omitempty"`
	// Sends the fields as a server-side apply by this field manager, as another controller would. They are then added to a list such as
	// `finalizers`, which a merge patch replaces. The same manager's next patch takes back what it leaves out.
	Manager string `yaml:"manager,omitempty"`
	// The fields to set. A null removes one.
	Merge map[string]any `yaml:"merge"`
}
