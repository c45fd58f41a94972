package report

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// pods is the state of drawing the workloads' lanes.
type pods struct {
	// rows holds, by workload, the pod that is in each row. A row is free again once its pod is gone.
	rows map[string][]string
	// stages holds the mark of each pod's present stage, and started the containers that have run.
	stages  map[string]int
	started map[string]bool
	// states holds the mark of each workload's present state, and probes what last kept one of its pods from being Ready.
	states map[string]int
	probes map[string]string
}

func workloadLane(name string) string { return "pods of " + name }

// addWorkloadLanes puts each workload's lane above that of its pods, and that above those of their containers.
func (d *drawing) addWorkloadLanes() {
	d.pods = pods{rows: map[string][]string{}, stages: map[string]int{}, started: map[string]bool{}, states: map[string]int{}, probes: map[string]string{}}
	for _, stage := range d.events {
		if stage.Type == trace.Workload {
			lane := d.lane(stage.Object.String())
			d.Lanes[lane].Pods = 1
		}
		_, isAdded := d.lanes[workloadLane(stage.Program)]
		if stage.Type != trace.Stage || isAdded {
			continue
		}
		d.lane(workloadLane(stage.Program))
		for _, start := range d.events {
			if start.Type == trace.Start && plan.WorkloadOf(start.Program) == stage.Program {
				d.lane(start.Program)
			}
		}
	}
}

func (d *drawing) takePod(e trace.Event) {
	switch {
	case e.Type == trace.Stage:
		d.takeStage(e)
	case e.Type == trace.Workload:
		d.takeState(e)
	case e.Type == trace.Probe && e.Delay > 0:
		d.noteProbe(e, e.Pod, "its readiness probe begins after "+result.Length(e.Delay))
	case e.Type == trace.Start && e.Pod != "":
		if d.pods.started[e.Program+" "+e.Pod] {
			d.addToPod(e, e.Pod, "restart", e.Program+" is restarted in "+e.Pod)
		}
		d.pods.started[e.Program+" "+e.Pod] = true
	case e.Type == trace.KubeEvent && e.Program != "" && strings.HasPrefix(e.Message, "Unhealthy: "):
		pod := e.Object.Name[:max(0, strings.LastIndex(e.Object.Name, "."))]
		d.addToPod(e, pod, "probe", pod+": "+strings.TrimPrefix(e.Message, "Unhealthy: "))
		d.noteProbe(e, pod, strings.TrimPrefix(e.Message, "Unhealthy: "))
	}
}

// takeState draws whether a workload is available, and if not why. That shows even while it has no pod.
func (d *drawing) takeState(e trace.Event) {
	last, hasOne := d.pods.states[e.Program]
	if hasOne {
		d.Marks[last].To = d.seconds(e)
	}
	d.pods.states[e.Program] = len(d.Marks)
	added := d.add(e, e.Object.String(), map[bool]string{true: "waiting", false: "ready"}[e.Failed], e.Message)
	added.To = d.last()
	added.Label = strings.TrimPrefix(strings.TrimPrefix(e.Message, e.Object.String()+" "), "is ")
	explain(added, d.pods.probes[e.Program])
}

// noteProbe gives the reason to the marks of the pod and its workload, whether they come before the event or after it.
func (d *drawing) noteProbe(e trace.Event, pod, reason string) {
	workload := plan.WorkloadOf(e.Program)
	for key, marks := range map[string]map[string]int{workload: d.pods.states, workload + " " + pod: d.pods.stages} {
		d.pods.probes[key] = reason
		i, isDrawn := marks[key]
		if isDrawn {
			explain(&d.Marks[i], reason)
		}
	}
}

// explain adds a probe's reason, in place of an earlier one, to a mark that says that a running container is not ready.
func explain(m *mark, reason string) {
	for _, text := range []*string{&m.Text, &m.Label} {
		words := notReady.FindStringIndex(*text)
		if words != nil && reason != "" {
			*text = (*text)[:words[1]] + ": " + reason
		}
	}
}

var notReady = regexp.MustCompile(`[Nn]ot ready`)

func (d *drawing) takeStage(e trace.Event) {
	key := e.Program + " " + e.Pod
	last, hasOne := d.pods.stages[key]
	if hasOne {
		d.Marks[last].To = d.seconds(e)
	}
	class := "waiting"
	switch e.Message {
	case trace.StageGone:
		d.pods.rows[e.Program][d.rowOf(e.Program, e.Pod)] = ""
		delete(d.pods.stages, key)
		maps.DeleteFunc(d.pods.started, func(run string, _ bool) bool { return strings.HasSuffix(run, " "+e.Pod) })
		return
	case trace.StageReady:
		class = "ready"
		delete(d.pods.probes, key)
		delete(d.pods.probes, e.Program)
	case trace.StageCompleted:
		class = "completed"
	}
	d.pods.stages[key] = len(d.Marks)
	added := d.addToPod(e, e.Pod, class, e.Pod+": "+e.Message)
	added.To = d.last()
	added.Label = e.Message
	explain(added, d.pods.probes[key])
}

func (d *drawing) addToPod(e trace.Event, pod, class, text string) *mark {
	workload := plan.WorkloadOf(e.Program)
	row := d.rowOf(workload, pod)
	lane := d.lane(workloadLane(workload))
	d.Lanes[lane].Pods = len(d.pods.rows[workload])
	d.Marks = append(d.Marks, mark{Lane: lane, From: d.seconds(e), To: d.seconds(e), Class: class, Text: text, Seq: e.Seq, Row: row})
	return &d.Marks[len(d.Marks)-1]
}

func (d *drawing) rowOf(workload, pod string) int {
	rows := d.pods.rows[workload]
	row := slices.Index(rows, pod)
	if row < 0 {
		row = slices.Index(rows, "")
	}
	if row < 0 {
		row = len(rows)
		rows = append(rows, pod)
	}
	rows[row] = pod
	d.pods.rows[workload] = rows
	return row
}
