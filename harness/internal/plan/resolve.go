package plan

import (
	"errors"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// Resolve returns a copy of the plan in which every resource is spelled as its key.
func (p *Plan) Resolve(catalog *object.Catalog) (*Plan, error) {
	r := resolver{Plan: p.with(clone(p.Scenario)), catalog: catalog}
	r.EachCheck(func(path string, check *scenario.Check) { r.target(path, &check.Object, &check.Objects) })
	r.EachRequest(func(path string, request *scenario.Request) {
		r.name(path+".resource", &request.Resource, object.ParseCollection)
	})
	r.EachStep(func(path string, step *scenario.Step) {
		r.name(path+".delete", &step.Delete, object.ParseName)
		if step.DeleteAll != nil {
			r.name(path+".delete.objects", &step.DeleteAll.Objects, object.ParseCollection)
		}
		if step.Patch != nil {
			r.target(path+".patch", &step.Patch.Object, &step.Patch.Objects)
		}
	})
	for i := range r.Operators {
		r.name(Index("operators", i)+".workload", &r.Operators[i].Workload, object.ParseName)
		r.name(Index("operators", i)+".replaces", &r.Operators[i].Replaces, object.ParseName)
	}
	for i := range r.Faults {
		r.fault(Index("faults", i), &r.Faults[i])
	}
	for i := range r.MadeUp {
		r.name(Index("madeUp", i), &r.MadeUp[i], object.ParseName)
	}
	for i := range r.SameEnd.Ignore {
		r.name(Index("sameEnd.ignore", i)+".objects", &r.SameEnd.Ignore[i].Objects, r.parseAny)
	}
	return r.Plan, errors.Join(r.problems...)
}

type resolver struct {
	*Plan
	catalog  *object.Catalog
	problems []error
}

func (r *resolver) fault(path string, fault *scenario.Fault) {
	for _, ref := range fault.Refs() {
		switch ref.To {
		case faultkind.Object:
			r.name(path+"."+ref.Path, ref.Text, object.ParseName)
		case faultkind.Collection, faultkind.Resource:
			r.name(path+"."+ref.Path, ref.Text, object.ParseCollection)
		default:
		}
	}
}

func (r *resolver) target(path string, one, several *string) {
	r.name(path, one, object.ParseName)
	r.name(path+".objects", several, object.ParseCollection)
}

func (r *resolver) name(path string, text *string, parse func(string) (object.ID, error)) {
	if *text == "" {
		return
	}
	id, err := parse(*text)
	if err == nil {
		id, err = r.catalog.Resolve(id)
	}
	if err != nil {
		r.problems = append(r.problems, r.Errorf(path, "%v", err))
	}
	*text = id.Spelled()
}

// parseAny takes resource/x for one object if the resource has no namespaces.
func (r *resolver) parseAny(text string) (object.ID, error) {
	id, err := object.ParseAny(text)
	if err != nil || id.Namespace == "" || id.Name != "" {
		return id, err
	}
	resource, err := r.catalog.Resolve(object.ID{Resource: id.Resource})
	if err == nil && !r.catalog.Get(resource.Resource).Namespaced {
		return object.ParseName(text)
	}
	return id, err
}
