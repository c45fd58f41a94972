package pod

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// RecordUses says what the pod depends on without ever asking for it, once for each workload. Explore learns from that.
func (p *Pod) RecordUses() {
	p.observer.mutex.Lock()
	isNew := !p.observer.described[p.Workload]
	p.observer.described[p.Workload] = true
	p.observer.mutex.Unlock()
	if !isNew {
		return
	}
	record := func(verb string, id object.ID, through ...object.ID) {
		p.world.Record(trace.Event{Type: trace.Uses, Program: p.Main.Name, Verb: verb, Object: id, Through: through})
	}
	record(trace.UseRequired, p.Account)
	for _, source := range manifest.Required(p.Initial) {
		record(trace.UseRequired, source.Object)
	}
	mounted, optional := manifest.VolumeSources(p.ID.Namespace, manifest.UsedVolumes(p.Initial)...)
	for _, source := range optional {
		record(trace.UseOptional, source.Object)
	}
	for _, source := range append(mounted, optional...) {
		services, isIssued := p.observer.options.Issues(source.Object)
		if isIssued {
			record(trace.UseCertificate, source.Object, services...)
		}
	}
	p.world.RecordGrants(p.Main.Name, p.Account)
}
