package pod

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// recordUses says what the pod depends on without ever asking for it, once for each workload. Explore learns from that.
func (w *worker) recordUses() {
	workload := w.workload()
	w.Node.mutex.Lock()
	isNew := !w.described[workload]
	w.described[workload] = true
	w.Node.mutex.Unlock()
	if !isNew {
		return
	}
	record := func(verb string, id object.ID, through ...object.ID) {
		w.World.Record(trace.Event{Type: trace.Uses, Program: w.main.program.Name, Verb: verb, Object: id, Through: through})
	}
	record(trace.UseRequired, w.account())
	for _, source := range manifest.Required(w.pod) {
		record(trace.UseRequired, source.Object)
	}
	mounted, optional := manifest.VolumeSources(w.id.Namespace, manifest.UsedVolumes(w.pod)...)
	for _, source := range optional {
		record(trace.UseOptional, source.Object)
	}
	for _, source := range append(mounted, optional...) {
		services, isIssued := w.Issues(source.Object)
		if isIssued {
			record(trace.UseCertificate, source.Object, services...)
		}
	}
	w.World.RecordGrants(w.main.program.Name, w.account())
}
