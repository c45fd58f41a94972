package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// pods is the state of drawing the workloads' lanes.
type pods struct {
	// rows holds, by workload, the pod that is in each row. A row is free again once its pod is gone.
	rows map[string][]string
	// stages holds the mark of each pod's present stage, and started the containers that have run.
	stages  map[string]int
	started map[string]bool
}

func workloadLane(name string) string { return "pods of " + name }

// addWorkloadLanes puts each workload's lane above those of its containers.
func (d *drawing) addWorkloadLanes() {
	d.pods = pods{rows: map[string][]string{}, stages: map[string]int{}, started: map[string]bool{}}
	for _, stage := range d.events {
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
	case e.Type == trace.Start && e.Pod != "":
		if d.pods.started[e.Program+" "+e.Pod] {
			d.addToPod(e, e.Pod, "restart", e.Program+" is restarted in "+e.Pod)
		}
		d.pods.started[e.Program+" "+e.Pod] = true
	case e.Type == trace.KubeEvent && e.Program != "" && strings.HasPrefix(e.Message, "Unhealthy: "):
		pod := e.Object.Name[:max(0, strings.LastIndex(e.Object.Name, "."))]
		d.addToPod(e, pod, "probe", pod+": "+strings.TrimPrefix(e.Message, "Unhealthy: "))
	}
}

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
	case trace.StageCompleted:
		class = "completed"
	}
	d.pods.stages[key] = len(d.Marks)
	added := d.addToPod(e, e.Pod, class, e.Pod+": "+e.Message)
	added.To = d.last()
	added.Label = e.Message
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
