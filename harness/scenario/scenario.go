// Package scenario is the scenario file format: its Go types, loading, validation and JSON Schema.
package scenario

import (
	_ "embed"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// The header of every scenario file.
const (
	APIVersion = "tardy/v1"
	Kind       = "Scenario"
)

// ControllerManager is the program name of the cluster's kube-controller-manager.
const ControllerManager = "controller-manager"

// Error is a mistake in a scenario, with its file and line.
type Error = input.Error

//go:generate sh -c "go run ../internal/tools/schemagen > schema.json.new && mv schema.json.new schema.json"
//go:embed schema.json
var schema string

// Schema returns the JSON Schema of a scenario file.
func Schema() []byte { return []byte(schema) }

// Scenario says what runs, what goes wrong, and what must come true all the same.
type Scenario struct {
	// Always tardy/v1.
	APIVersion string `yaml:"apiVersion"`
	// Always Scenario.
	Kind string `yaml:"kind"`
	// Names the scenario in results and in the folders of its trials.
	Name string `yaml:"name"`
	// A file whose keys this one adds to.
	//
	// The base's lists come first, its mappings are merged, and its other values are the defaults. Its name, description and
	// `knownFailure` are not taken over, and paths stay relative to the file that has them. A base may extend another. One without
	// `apiVersion` and `kind` is not run when you run its folder.
	Extends string `yaml:"extends,omitempty"`
	// What the scenario is about, for its readers.
	Description string `yaml:"description,omitempty"`
	// Words that --label-filter selects by.
	Labels []string `yaml:"labels,omitempty,flow"`
	// Values for `${name}`, which `--set` overrides.
	//
	// They are replaced in the scenario, and not in the files that it names. Any other `$` is left to the shell. Inside `[...]` or
	// `{...}`, YAML needs quotes around a variable. Tardy defines `${work}` (the trial's scratch folder), `${port:NAME}` (a free
	// loopback port), `${mounts}` (the folder of a program's mounts) and `${scaled:30s}` (that duration times `timeScale`).
	Vars map[string]string `yaml:"vars,omitempty"`
	// The folder that paths and commands are relative to, given from the repository's root. The default is the file's own.
	Dir string `yaml:"dir,omitempty"`
	// The cluster that the trial needs.
	Cluster Cluster `yaml:"cluster,omitempty"`
	// `real`, or `skip` for a clock that jumps ahead whenever everything sleeps. The default is `real`, and in explore `skip` where
	// that works.
	Clock string `yaml:"clock,omitempty"`
	// The limit on the whole trial. The default is 2m, or 5m with `images`.
	//
	// To that default come 6m for `silent`, `rotateToken` or `rotateCA`, each test's timeout, and the wait for rest. On the skipping clock it is 3h, and a
	// trial also ends after 5 real minutes.
	Timeout time.Duration `yaml:"timeout,omitempty"`
	// Multiplies every limit, and each `${scaled:DURATION}`, for a slow machine. The lengths of faults stay the same. The default is
	// 1.
	TimeScale int `yaml:"timeScale,omitempty"`
	// The time that the setup's workloads have to become available, if images makes them run. The default is 30s.
	//
	// It is extended as `recoverWithin` is. If a fault holds a workload back, the steps begin without it.
	ReadyWithin time.Duration `yaml:"readyWithin,omitempty"`
	// The time that `expect` has to come true after the last fault or step has ended. The default is 10s plus twice the length of the
	// faults, and at most 5m.
	//
	// The default also allows for waits that no program can avoid: a leader's Lease, probes, restarts and a Job's back-off, 30s for
	// the garbage collector after a new CRD, 5s for a namespace's deletion, 6m to notice a silent connection, and up to 90s for the
	// next try of a pod that backs off. It is half a second if a gate has failed and no program is left that could meet `expect`.
	RecoverWithin time.Duration `yaml:"recoverWithin,omitempty"`
	// The time that an operator held up by a fault has to say so. The default is 2s.
	ExplainWithin time.Duration `yaml:"explainWithin,omitempty"`
	// The time that expect must stay true. The default is 1s if an operator or a pod runs, else 0s.
	Settle *time.Duration `yaml:"settle,omitempty"`
	// The time that the programs must be quiet to count as at rest. The default is 0, unless the clean runs of `same-end` learn it.
	//
	// Quiet means that no object changes, other than Events and Leases, and that no program starts, exits, takes over a Lease or sends a new kind of
	// request. Programs that are never quiet get ten times this, and from 15s to 5m. Learning it takes two minutes on the real clock,
	// which you save by setting it.
	RestAfter time.Duration `yaml:"restAfter,omitempty"`
	// The longest pause before a program that has exited is started again. The default is 1s, and a stock kubelet's is 5m.
	BackOff time.Duration `yaml:"backOff,omitempty"`
	// How many seeds a run takes unless --seeds is given, for a knownFailure that does not show in every trial.
	Seeds int `yaml:"seeds,omitempty"`
	// Objects whose names a program makes up, as resource/namespace/name with * for each part that differs between runs.
	MadeUp []string `yaml:"madeUp,omitempty"`
	// What is there before any program starts: files, folders, kustomizations, inline objects and charts.
	//
	// An object without a namespace goes into `default`. Namespaces and CRDs are applied first, and webhooks, APIServices and quotas
	// last. Programs start once CRDs are served, RBAC and admission are in force, and each namespace has its `default` ServiceAccount
	// and `kube-root-ca.crt`. An object with only a `generateName` gets the same name in every run. The output of `kubectl get -o
	// yaml` will do: owner references are repaired, what the other cluster assigned is dropped, and only custom resources and finished
	// Jobs and pods keep their status.
	Setup []Manifest `yaml:"setup,omitempty"`
	// For explore: an earlier chart, or its path, that the life `upgrade` starts from. It has the values of the setup's last chart
	// unless you give it some.
	From *Manifest `yaml:"from,omitempty"`
	// What runs in the containers of pods, by the names of their images.
	//
	// A name may leave out the tag or the digest and may hold `*`, and the most specific one wins. Nothing runs in a container whose
	// image is not listed. It turns Ready once its Secrets and ConfigMaps exist, and its pod completes only if a `patch` step says so
	// or another of its containers runs.
	Images map[string]Image `yaml:"images,omitempty"`
	// In a saved plan: the digests of the images that it ran with. A replay pulls the same image, or warns that an archive has
	// changed.
	Digests map[string]string `yaml:"digests,omitempty"`
	// Programs that run until the trial ends. One that exits is started again at once, and then after a pause that doubles up to
	// `backOff`.
	Operators []Operator `yaml:"operators,omitempty"`
	// What happens, in order. A failed step skips the rest.
	Steps []Step `yaml:"steps,omitempty"`
	// What goes wrong.
	Faults []Fault `yaml:"faults,omitempty"`
	// What must come true and stay true.
	Expect []Expectation `yaml:"expect,omitempty"`
	// What must hold after every change, in etcd's own order, so a state that lasts for one revision is caught.
	Always []Check `yaml:"always,omitempty"`
	// Turns judges off by name, or `same-end` and `no-harm` on. Explore turns those two on by itself.
	Judges map[string]bool `yaml:"judges,omitempty"`
	// What the judge same-end leaves out.
	SameEnd SameEnd `yaml:"sameEnd,omitempty"`
	// Marks a known bug, by the ids of its findings or by the names of judges.
	//
	// The scenario passes while every entry shows and there is no other finding. It fails if an entry shows with none of the run's
	// seeds, or if it fails in the same way without its faults (`fails-without-faults`). Across shards, only `tardy report` knows of
	// all the seeds.
	KnownFailure []string `yaml:"knownFailure,omitempty,flow"`
	// In a saved plan: for each stand-in for a secret, the place in a scenario's file that has the real text.
	References map[string]string `yaml:"references,omitempty"`
	// For --known: further dependencies in which faults show the knownFailure, as explore writes them.
	AlsoKnownUnder []string `yaml:"alsoKnownUnder,omitempty,flow"`

	origin input.Origin
}

// SameEnd adjusts the comparison with the clean runs.
type SameEnd struct {
	// What is known to vary.
	Ignore []Ignored `yaml:"ignore,omitempty"`
}

// Ignored is objects, or fields of them, that may end up otherwise than in the clean runs.
type Ignored struct {
	// The objects, as resource, resource/namespace or resource/namespace/name. A namespace or a name may hold *.
	Objects string `yaml:"objects"`
	// The fields as findings name them, such as status.lastRun, with all that is in them. The default is the whole objects.
	Fields []string `yaml:"fields,omitempty,flow"`
}

// MaxSeeds is the most that one run takes.
const MaxSeeds = 1_000_000

// Cluster describes the control plane.
type Cluster struct {
	// The type of cluster: embedded (the default), kind or existing.
	Type string `yaml:"type,omitempty"`
	// The Kubernetes version, in quotes, from "1.24" up. A minor version stands for one pinned patch. The default is "1.34.3".
	Kubernetes string `yaml:"kubernetes,omitempty"`
	// The controllers that the controller manager runs, where `-NAME` leaves one out. `[]` turns it off, which makes a trial much
	// cheaper. The default is those that need no real node, which `plan.yaml` lists.
	Controllers *[]string `yaml:"controllers,omitempty,flow"`
	// Whether the stand-in for the kubelet makes pods Running and Ready. The default is true.
	Kubelet *bool `yaml:"kubelet,omitempty"`
	// How long a pod in which nothing runs stays Pending, once any Ready pod has been deleted. The rule `disrupts` needs this.
	//
	// If a step waits for rest, only a deletion after the first such step counts. The limits for rest and recovery then begin when the last such pod has started, and rest takes at least twice this long.
	SlowPods time.Duration `yaml:"slowPods,omitempty"`
	// For kind: the path of a kind config.
	Config string `yaml:"config,omitempty"`
	// For kind: images to load into the nodes, each a name that Docker has or the path of a .tar archive.
	Images []string `yaml:"images,omitempty"`
}

// The types of cluster.
const (
	Embedded    = "embedded"
	KindCluster = "kind"
	Existing    = "existing"
)

// The clocks.
const (
	RealClock = "real"
	SkipClock = "skip"
)

// Manifest is a path to a file, folder or kustomization, or one object written in place, or in the setup a chart.
type Manifest struct {
	Path   string
	Object map[string]any
	Chart  *Chart
}

// Chart is a Helm chart, which is installed as `helm install` would, after the setup's other objects.
//
// An object that is listed after a chart replaces the chart's own of that name. Helm tries each object once, so a trial fails
// `converges` if a hook fails or a webhook is not up yet. A malformed object, or a CRD beside its own object in `templates/`, is
// bad input.
type Chart struct {
	// A folder or a `.tgz` with the chart's dependencies in it, or `oci://REGISTRY/NAME`. A registry gets the login of Helm, Docker or
	// podman.
	Path string `yaml:"chart"`
	// For `oci://`, the chart's version, or a range such as `1.x`. A range is looked up on each run, so give one version for a replay.
	Version string `yaml:"version,omitempty"`
	// The release's name. The default is the chart's.
	Release string `yaml:"release,omitempty"`
	// The release's namespace, which is created if nothing else defines it. The default is default.
	Namespace string `yaml:"namespace,omitempty"`
	// Files of values, of which later ones win.
	Values []string `yaml:"values,omitempty,flow"`
	// Values by their paths, as for helm's --set. They win over the files.
	Set map[string]any `yaml:"set,omitempty"`
	// Waits for the chart's workloads before its post-install hooks and the next chart, as `helm --wait` does.
	Wait bool `yaml:"wait,omitempty"`
	// 3 applies as Helm 3 does, on the client's side, and 4 as Helm 4 does. The default is 4, with a note and Helm 3's way for an object that only Helm 3 accepts.
	Helm int `yaml:"helm,omitempty"`
}

// IsRemote reports whether the chart is in a registry.
func (c *Chart) IsRemote() bool { return strings.HasPrefix(c.Path, "oci://") }

// Judges returns the names of the judges, in the order in which their findings are reported.
func Judges() []string {
	return []string{"converges", "explains", "honest-exit", "always", "restarts", "backs-off", "same-end", "no-harm"}
}
