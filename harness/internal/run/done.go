package run

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial"
)

// Done is a trial that has been run.
type Done struct {
	judge.Judged
	// Ending is set for a clean run.
	Ending endstate.State
	// HostUnreachable says why the nodes of its cluster cannot reach this machine, if they cannot.
	HostUnreachable string
}

func newDone(p *plan.Plan) *Done {
	d := &Done{}
	d.Plan = p
	d.Trial = result.Trial{Scenario: p.Name, Seed: p.Seed, File: p.Source(), Line: p.Line("name"), Findings: []result.Finding{}}
	d.describe()
	return d
}

// failed returns a trial of the plan that could not begin.
func failed(p *plan.Plan, cause error) (*Done, error) {
	d := newDone(p)
	return d, d.fail(cause)
}

// fail records that the trial could not be carried out, and returns the cause.
func (d *Done) fail(cause error) error {
	d.Verdict = result.Error
	d.Reasons = []string{d.Plan.Secrets().Redact(cause.Error())}
	d.describe()
	return cause
}

func (d *Done) noteReach(nodes cluster.Nodes) {
	err := nodes.ReachHost()
	if err != nil {
		d.HostUnreachable = err.Error()
	}
}

// Lacks says why the trial's cluster, as it has turned out, cannot carry out a plan. It is nil if it can.
func (d *Done) Lacks(p *plan.Plan) error {
	if d.HostUnreachable == "" || p.CallsHost() == "" {
		return nil
	}
	return p.Errorf(p.CallsHost(), "the %s cluster cannot do this: %s", p.Cluster.Type, d.HostUnreachable)
}

// describe adds what tells it from other trials of its scenario.
func (d *Done) describe() {
	d.Cluster = d.Plan.Cluster.Type
	if d.Plan.Can(capability.Exclusive) {
		d.Kubernetes = d.Plan.Cluster.Kubernetes
	}
	d.Vars = d.Plan.ShownValues()
}

func (d *Done) judge(settings Settings) error {
	events, err := trace.Read(filepath.Join(d.Path, trace.FileName))
	if err != nil {
		return fmt.Errorf("reading the trace back: %w", err)
	}
	d.Events = events
	d.describe() // the trial may have found one of the variables in a Secret
	d.Judge()
	if settings.Debug != "" && d.Verdict != result.Pass {
		d.Notes = append(d.Notes, settings.Debug+" ran under a debugger, so a finding that rests on time may be due to that")
	}
	return nil
}

func (d *Done) pauseIfFailed(settings Settings, watcher Watcher, freeze func() (trial.Scene, error)) error {
	err := d.judge(settings)
	if err != nil || d.Verdict != result.Fail || d.AwaitsOthers() {
		return err
	}
	scene, err := freeze()
	if err != nil {
		return err
	}
	return watcher.OnFailure(d, scene)
}

// saveNodeLogs has the logs written outside the results first, since they hold the containers' output as it was.
func (d *Done) saveNodeLogs(nodes cluster.Nodes) error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	raw := filepath.Join(folder.Path, "nodes")
	collectErr := nodes.CollectLogs(raw)
	copyErr := d.Plan.Secrets().CopyFolder(filepath.Join(d.Path, "nodes"), raw)
	return errors.Join(cmp.Or(collectErr, copyErr), folder.Remove())
}
