package store

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// apiServicePrefix is where the server registers each version of a group that has a CRD.
const apiServicePrefix = registry + "apiregistration.k8s.io/apiservices/"

// digests holds a hash of each CRD's definition, by its name.
type digests map[string][sha256.Size]byte

// digestsOf covers each definition of a CRD that is given twice, since the server ends up with a mixture of them.
func digestsOf(crds []*object.Object) (digests, error) {
	all := digests{}
	for _, crd := range crds {
		data, err := crd.MarshalJSON()
		if err != nil {
			return nil, err
		}
		earlier := all[crd.GetName()]
		all[crd.GetName()] = sha256.Sum256(append(data, earlier[:]...))
	}
	return all, nil
}

// Reset implements cluster.Cluster. CRDs are slow to install, so those that the last trial had too stay in the checkpoint.
func (s *Store) Reset(ctx context.Context, crds []*object.Object) ([]object.Resource, error) {
	wanted, err := digestsOf(crds)
	if err != nil {
		return nil, err
	}
	s.current = s.current.keeping(wanted, s.base)
	err = s.clean(ctx)
	missing := slices.DeleteFunc(slices.Clone(crds), func(crd *object.Object) bool { return s.current.hasCRD(crd.GetName()) })
	if err != nil || len(missing) == 0 {
		return s.current.resources, err
	}
	err = s.Client.InstallCRDs(ctx, missing)
	if err != nil {
		return nil, err
	}
	point, err := s.checkpoint(ctx, wanted)
	if err != nil {
		return nil, err
	}
	s.current = point
	return point.resources, nil
}

func (c *checkpoint) hasCRD(name string) bool {
	_, has := c.crds[name]
	return has
}

// keeping returns the checkpoint without the CRDs that are not wanted as it has them. The base is the one with none.
func (c *checkpoint) keeping(wanted digests, base *checkpoint) *checkpoint {
	kept := &checkpoint{crds: maps.Clone(c.crds), entries: maps.Clone(base.entries)}
	maps.DeleteFunc(kept.crds, func(name string, digest [sha256.Size]byte) bool { return wanted[name] != digest })
	if len(kept.crds) == len(c.crds) {
		return c
	}
	if len(kept.crds) == 0 {
		return base
	}
	isDropped := func(r object.Resource) bool { return c.hasCRD(r.Key()) && !kept.hasCRD(r.Key()) }
	kept.served = slices.DeleteFunc(slices.Clone(c.served), isDropped)
	kept.resources = slices.DeleteFunc(slices.Clone(c.resources), isDropped)
	keep := func(key string) {
		if c.entries[key] != nil {
			kept.entries[key] = c.entries[key]
		}
	}
	for name := range kept.crds {
		keep(crdPrefix + name)
	}
	for _, r := range kept.served {
		if kept.hasCRD(r.Key()) {
			keep(apiServicePrefix + r.Version + "." + r.Group)
		}
	}
	return kept
}
