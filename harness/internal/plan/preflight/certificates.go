package preflight

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// checkDefaults refuses the faults that do not go with what the controllers put into every namespace.
func checkDefaults(p *plan.Plan) error {
	var problems []error
	for i, f := range p.Faults {
		path := plan.Index("faults", i) + "." + f.Kind()
		id, _ := object.ParseName(f.Incomplete) // it is zero for any other fault
		switch {
		case slices.Contains(p.NamespaceDefaults(id.Namespace), id):
			problems = append(problems, p.Errorf(path, "%s is created whole, by a controller that serves every namespace; use late", id))
		case f.RotateCA != "" && !slices.Contains(p.NamespaceDefaults(""), object.ConfigMaps.ID("", plan.RootCA)):
			problems = append(problems, p.Errorf(path, "it needs the controller root-ca-cert-publisher, which cluster.controllers leaves out"))
		}
	}
	return errors.Join(problems...)
}

// checkTrusts refuses a check of a caBundle that could never hold, for want of anything to look at.
func (in *Inputs) checkTrusts(p *plan.Plan) error {
	byService := map[string]bool{}
	for item := range in.manifests.All() {
		for _, reference := range manifest.References(item.Object) {
			byService[reference.Name] = reference.Service.Name != ""
			byService[item.GetName()] = reference.Service.Name != ""
		}
	}
	var problems []error
	p.EachCheck(func(path string, check *scenario.Check) {
		isService, isKnown := byService[check.Trusts]
		suggestion := input.Suggest(check.Trusts, slices.Sorted(maps.Keys(byService)))
		switch {
		case check.Trusts == "":
		case isKnown && !isService:
			problems = append(problems, p.Errorf(path+".trusts", "the webhook is called by URL, and Tardy looks only at the backends of Services"))
		case !isKnown && strings.Contains(suggestion, "did you mean"):
			problems = append(problems, p.Errorf(path+".trusts", "there is no webhook or APIService %q%s", check.Trusts, suggestion))
		case !p.RunsPods() && !slices.ContainsFunc(p.Operators, func(o scenario.Operator) bool { return len(o.Serves) > 0 }):
			problems = append(problems, p.Errorf(path+".trusts", "Tardy can reach no backend; add the Service to an operator's serves, or map its image in images"))
		}
	})
	return errors.Join(problems...)
}
