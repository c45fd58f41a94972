// Package scenario is the scenario file format: its Go types, loading, validation and JSON Schema.
package scenario

import (
	_ "embed"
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
	// What the scenario is about, for its readers.
	Description string `yaml:"description,omitempty"`
	// Words that --label-filter selects by.
	Labels []string `yaml:"labels,omitempty,flow"`
	// Values for ${name}, which --set overrides.
	Vars map[string]string `yaml:"vars,omitempty"`
	// The folder that paths and commands are relative to, given from the repository's root. The default is the file's own.
	Dir string `yaml:"dir,omitempty"`
	// The cluster that the trial needs.
	Cluster Cluster `yaml:"cluster,omitempty"`
	// The limit on the whole trial. The default is 2m.
	Timeout time.Duration `yaml:"timeout,omitempty"`
	// Multiplies every limit, and each ${scaled:DURATION}, for a slow machine. The default is 1.
	TimeScale int `yaml:"timeScale,omitempty"`
	// The time that expect has to come true after the last fault or step has ended.
	RecoverWithin time.Duration `yaml:"recoverWithin,omitempty"`
	// The time that an operator held up by a fault has to say so. The default is 2s.
	ExplainWithin time.Duration `yaml:"explainWithin,omitempty"`
	// The time that expect must stay true. The default is 1s if an operator runs, else 0s.
	Settle *time.Duration `yaml:"settle,omitempty"`
	// What is there before any program starts.
	Setup []Manifest `yaml:"setup,omitempty"`
	// Programs that run until the trial ends, and are restarted when they exit.
	Operators []Operator `yaml:"operators,omitempty"`
	// What happens, in order. A failed step skips the rest.
	Steps []Step `yaml:"steps,omitempty"`
	// What goes wrong.
	Faults []Fault `yaml:"faults,omitempty"`
	// What must come true and stay true.
	Expect []Expectation `yaml:"expect,omitempty"`
	// What must hold after every change.
	Always []Check `yaml:"always,omitempty"`
	// Turns judges off by name, or same-end on.
	Judges map[string]bool `yaml:"judges,omitempty"`
	// Marks a known bug, by the ids of its findings or by judges. The scenario passes only while its faults cause exactly these.
	KnownFailure []string `yaml:"knownFailure,omitempty,flow"`

	file  string
	lines map[string]int
}

// Cluster describes the control plane.
type Cluster struct {
	// The type of cluster: embedded (the default), kind or existing.
	Type string `yaml:"type,omitempty"`
	// The Kubernetes version, in quotes, such as "1.34" or "1.34.3".
	Kubernetes string `yaml:"kubernetes,omitempty"`
	// The controllers that the controller manager runs. An empty list turns it off.
	Controllers *[]string `yaml:"controllers,omitempty,flow"`
	// Whether the stand-in for the kubelet makes pods Running and Ready. The default is true.
	Kubelet *bool `yaml:"kubelet,omitempty"`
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

// Manifest is a path to a file, folder or kustomization, or else one object written in place.
type Manifest struct {
	Path   string
	Object map[string]any
}

// Judges returns the names of the judges, in the order in which their findings are reported.
func Judges() []string {
	return []string{"converges", "explains", "honest-exit", "always", "restarts", "backs-off", "same-end"}
}
