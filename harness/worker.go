package harness

import (
	"context"
	"errors"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/timeline"
	"github.com/tardy/tardy/harness/internal/trace"
	"github.com/tardy/tardy/harness/internal/trial"
)

// worker runs trials one after another on a control plane of its own.
type worker struct {
	*run
	cluster cluster.Cluster
	version string
}

func (w *worker) work(ctx context.Context) error {
	defer w.stopCluster()
	for ctx.Err() == nil {
		index := int(w.next.Add(1)) - 1
		if index >= len(w.jobs) {
			return nil
		}
		j := w.jobs[index]
		t := Trial{Scenario: j.scenario.Name, Seed: j.seed, Findings: []Finding{}, Again: j.again(w.options)}
		err := w.runJob(ctx, j, &t)
		if err != nil && ctx.Err() != nil {
			break // cut short by an interrupt or by another worker's error, so it has no verdict
		}
		if err != nil {
			t.Verdict, t.Reasons = Error, []string{err.Error()}
		}
		if t.Dir != "" {
			err = errors.Join(err, w.out.saveTrial(t))
		}
		if w.finished(index, t); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) stopCluster() {
	if w.cluster != nil {
		w.cluster.Stop()
		w.cluster = nil
	}
}

func (w *worker) useCluster(ctx context.Context, version string) error {
	if w.cluster != nil && w.version == version {
		return nil
	}
	w.stopCluster()
	started, err := embedded.Start(ctx, w.binaries[version].Set)
	if err == nil {
		w.cluster, w.version = started, version
	}
	return err
}

func (w *worker) runJob(ctx context.Context, j job, t *Trial) error {
	p, err := plan.Draw(j.scenario, j.seed)
	if err != nil {
		return err
	}
	if w.options.NoFaults {
		p.WithoutFaults()
	}
	if err := w.useCluster(ctx, p.Cluster.Kubernetes); err != nil {
		return err
	}
	if t.Dir, err = w.out.newTrialDir(p.Name, p.Seed); err != nil {
		return err
	}
	began := time.Now()
	w.trialProgress(j, "setting up")
	err = trial.Run(ctx, trial.Options{
		Plan: p, Inputs: j.inputs, Cluster: w.cluster, Dir: w.out.path(t.Dir), Keep: w.options.Keep,
		More: int(w.next.Load()) < len(w.jobs),
		OnEvent: func(event trace.Event) {
			if text := timeline.Describe(event); text != "" {
				w.trialProgress(j, text)
			}
		},
	})
	if t.DurationMs = time.Since(began).Milliseconds(); err != nil {
		return err
	}
	events, err := trace.Read(w.out.path(t.Dir, trace.FileName))
	if err != nil {
		return err
	}
	if p, err = j.inputs.Resolve(p); err != nil {
		return err
	}
	t.judge(p, events)
	if note := w.binaries[w.version].note; note != "" {
		t.Notes = append(t.Notes, note)
	}
	return nil
}

func (t *Trial) judge(p *plan.Plan, events []trace.Event) {
	outcome := judge.Trial(p, events)
	t.Verdict, t.Reasons, t.Notes = Verdict(outcome.Verdict), outcome.Reasons, outcome.Notes
	for _, finding := range outcome.Findings {
		t.Findings = append(t.Findings, Finding(finding))
	}
	for _, moment := range timeline.Of(p, events) {
		t.Timeline = append(t.Timeline, Moment{moment.At.Milliseconds(), moment.Text})
	}
}
