package run

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
)

func carried[T request | message](t *testing.T, value T) T {
	t.Helper()
	var pipe bytes.Buffer
	err := newSender[T](&pipe).send(value)
	if err == nil {
		value, err = newReceiver[T](&pipe).receive()
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// awkward has what encodings tend to lose: pointers to zero values, an empty list, and both kinds of number.
const awkward = `
vars: {word: hello}
cluster: {kubelet: false, controllers: []}
settle: 0s
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: c, generation: 9007199254740993}, data: {a: "${word}"}, status: {half: 0.5, none: null, list: []}}
  - {chart: chart, set: {replicas: 2}}
steps: [{run: "echo ${word}"}]
faults: [{late: cm/default/c}]
`

func awkwardJob(t *testing.T) Job {
	t.Helper()
	drawn := plantest.Draw(t, awkward, map[string]string{
		"chart/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"chart/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: d}, data: {n: '{{ .Values.replicas }}'}}",
	})
	inputs, err := preflight.Prepare(drawn)
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := inputs.Resolve(drawn)
	if err != nil {
		t.Fatal(err)
	}
	ending := endstate.State{Churn: map[string]int{"create pods": 2}}
	return Job{Plan: resolved, Inputs: inputs, Baseline: endstate.NewBaseline(ending), Purpose: "plans", Explored: true, FollowFor: time.Minute}
}

func TestAWorkerGetsTheJobThatWasSent(t *testing.T) {
	sent := awkwardJob(t)
	got := new(server).jobOf(carried(t, new(child).requestFor(assignment{Job: sent}, Watcher{})))
	if !reflect.DeepEqual(got.Plan.Scenario, sent.Plan.Scenario) {
		t.Errorf("got the scenario\n%+v\nwant\n%+v", got.Plan.Scenario, sent.Plan.Scenario)
	}
	if !reflect.DeepEqual(got.Inputs.Data(), sent.Inputs.Data()) {
		t.Errorf("got the inputs\n%+v\nwant\n%+v", got.Inputs.Data(), sent.Inputs.Data())
	}
	got.Plan, got.Inputs = sent.Plan, sent.Inputs
	if !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, want %+v", got, sent)
	}
}

func TestWhatAWorkerHasIsNotSentAgain(t *testing.T) {
	var parent child
	var worker server
	job := awkwardJob(t)
	worker.jobOf(carried(t, parent.requestFor(assignment{Job: job}, Watcher{})))
	second := parent.requestFor(assignment{Job: job}, Watcher{})
	got := worker.jobOf(carried(t, second))
	if second.Inputs != nil || second.CleanEnds != nil || got.Inputs == nil || got.Baseline == nil {
		t.Errorf("sent %+v, and the worker has %+v", second, got)
	}
	job.Baseline = nil
	got = worker.jobOf(carried(t, parent.requestFor(assignment{Job: job}, Watcher{})))
	if got.Baseline != nil {
		t.Error("a job without a baseline got that of the one before")
	}
}

func TestASecretThatOneProcessHasFoundIsKeptOutOfAnothersPlans(t *testing.T) {
	const password = "correct-horse-9"
	drawn := plantest.Draw(t, "steps: [{run: 'echo "+password+"'}]", nil)
	saved := func(inputs *preflight.Inputs, secrets ...[]byte) []byte {
		p, _ := inputs.Resolve(drawn)
		p.Secrets().Add(secrets...)
		content, _ := plan.Write(p.Readable(), "")
		return content
	}
	parent, _ := preflight.Prepare(drawn)
	if !bytes.Contains(saved(parent), []byte(password)) {
		t.Fatal("it is left out although no Secret has held it")
	}
	worker := parent.Data().Restore()
	saved(worker, []byte(password))
	parent.Learn(carried(t, message{Reply: &reply{Learned: worker.Learned()}}).Reply.Learned)
	if bytes.Contains(saved(parent), []byte(password)) {
		t.Error("the parent's plan has it")
	}
}

func TestAnErrorStaysTheUsersOrTardys(t *testing.T) {
	for _, sent := range []error{nil, errors.New("the disk is full"), fmt.Errorf("setting up: %w", input.Position{File: "s.yaml", Line: 3}.Errorf("refused"))} {
		got := carried(t, message{Reply: replyWith(sent)}).Reply.err()
		if fmt.Sprint(got) != fmt.Sprint(sent) || input.IsError(got) != input.IsError(sent) {
			t.Errorf("got %v, want %v", got, sent)
		}
	}
}
