package life

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// rollout gives an image another tag. Only the kubelet's stand-in can run one that no registry has.
func (d deriver) rollout(s setting, image string) []Life {
	if s.key() != "image" || image == "" || strings.Contains(image, "@") || !d.Plan.Can(capability.StandInKubelet) || images.HasFiles(d.Plan, image) {
		return nil
	}
	next := image + ":2"
	if strings.Contains(path.Base(image), ":") {
		next = image + "-2"
	}
	return []Life{d.life(Change, s.String(), patch("change", s.id, s.merge(next)), rest("rolled-out"))}
}

var (
	storageName = regexp.MustCompile(`(?i)^(storage|size|capacity|(storage|volume|disk)Size)$`)
	storageSize = regexp.MustCompile(`^\d{1,6}[MGT]i?$`)
)

// growth doubles a size of storage. The server lets a claim grow only if its class says so, and only once it is bound,
// which the kubelet's stand-in sees to where pods run.
func (d deriver) growth(s setting, text string) []Life {
	bindsClaims := d.Plan.Can(capability.StandInKubelet) && d.Plan.RunsPods()
	if !storageName.MatchString(s.key()) || !storageSize.MatchString(text) || !bindsClaims {
		return nil
	}
	isClass := func(item manifest.Item) bool { return item.GetKind() == "StorageClass" }
	if !slices.ContainsFunc(slices.Collect(d.Manifests.All()), isClass) {
		d.Plan = d.Plan.Derive(func(p *plan.Plan) {
			p.Setup = append(p.Setup, scenario.Manifest{Object: map[string]any{
				"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "example.com/none", "allowVolumeExpansion": true,
				"metadata": map[string]any{"name": "standard", "annotations": map[string]any{"storageclass.kubernetes.io/is-default-class": "true"}},
			}})
		})
	}
	size := resource.MustParse(text)
	size.Add(size)
	return []Life{d.life(Change, s.String(), patch("change", s.id, s.merge(size.String())), rest("grown"))}
}
