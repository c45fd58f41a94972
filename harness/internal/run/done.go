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
}

// describe adds what tells it from other trials of its scenario.
func (d *Done) describe() {
	d.Cluster = d.Plan.Cluster.Type
	if d.Plan.Can(capability.Exclusive) {
		d.Kubernetes = d.Plan.Cluster.Kubernetes
	}
	d.Vars = d.Plan.ShownValues()
}

func (d *Done) judge(job Job) error {
	events, err := trace.ReadToJudge(filepath.Join(d.Path, trace.FileName), d.Plan.Faults)
	if err != nil {
		return fmt.Errorf("reading the trace back: %w", err)
	}
	d.Events = events
	d.describe() // the trial may have found one of the variables in a Secret
	d.Judge()
	if job.Debug != "" && d.Verdict != result.Pass {
		d.Notes = append(d.Notes, job.Debug+" ran under a debugger, so a finding that rests on time may be due to that")
	}
	return nil
}

func (d *Done) pauseIfFailed(job Job, freeze func() (trial.Scene, error)) error {
	err := d.judge(job)
	if err != nil || d.Verdict != result.Fail || d.AwaitsOthers() {
		return err
	}
	scene, err := freeze()
	if err != nil {
		return err
	}
	return job.OnFailure(d, scene)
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
