package store

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tardy/tardy/harness/internal/base/object"
)

const crdPrefix = registry + "apiextensions.k8s.io/customresourcedefinitions/"

// dropConvertingCaches makes the server start anew with each touched resource that a webhook converts.
//
// The server has a cache for each version, which converts every change, a deletion too. The webhook has ended with
// its trial, so the cache would retry for 30 s, and meanwhile go on listing the last trial's objects. The server drops
// those caches when the CRD's spec changes, so this changes it and puts it back.
func (s *Store) dropConvertingCaches(ctx context.Context, touched []write) ([]write, error) {
	catalog := object.NewCatalog(s.current.resources)
	converting := map[string]*entry{}
	for _, w := range touched {
		if w.object == nil {
			continue
		}
		id, _ := catalog.Identify(w.object)
		crd := s.current.entries[crdPrefix+id.Resource]
		if crd != nil && crd.object != nil && object.Text(crd.object, "spec", "conversion", "strategy") == "Webhook" {
			converting[crdPrefix+id.Resource] = crd
		}
	}
	var written []write
	for _, key := range slices.Sorted(maps.Keys(converting)) {
		changed := converting[key].object.DeepCopy()
		changed.SetResourceVersion("") // etcd's values have none
		unstructured.RemoveNestedField(changed.Object, "spec", "conversion")
		value, err := changed.MarshalJSON()
		if err != nil {
			return nil, err
		}
		_, err = s.Etcd.Put(ctx, key, string(value))
		if err != nil {
			return nil, err
		}
		w, err := s.putBack(ctx, key)
		if err != nil {
			return nil, err
		}
		written = append(written, w)
	}
	return written, nil
}
