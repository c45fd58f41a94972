package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
)

// catchUp returns once the server's caches, discovery, authorization and admission have seen the writes.
func (s *Store) catchUp(ctx context.Context, touched []write) error {
	catalog := object.NewCatalog(s.current.resources)
	kinds := map[string]bool{}
	latest := map[string]int64{}
	var namespaces []string
	for _, w := range touched {
		if w.object == nil {
			continue
		}
		kinds[w.object.GetKind()] = true
		id, known := catalog.Identify(w.object)
		if known {
			latest[id.Resource] = w.revision
			if id.Resource == object.Namespaces.Key() {
				namespaces = append(namespaces, id.Name)
			}
		}
	}
	if slices.ContainsFunc(cachedBeyondReach, func(kind string) bool { return kinds[kind] }) {
		err := s.Forget(ctx)
		if err != nil {
			return err
		}
		return s.awaitDiscovery(ctx)
	}
	if kinds[object.CRDs.Kind] || kinds[object.APIServices.Kind] {
		err := s.awaitDiscovery(ctx)
		if err != nil {
			return err
		}
	}
	for resource, revision := range latest {
		options := metav1.ListOptions{
			ResourceVersion: strconv.FormatInt(revision, 10), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
			FieldSelector: "metadata.name=none",
		}
		err := poll.Until(ctx, func() error {
			_, err := s.Client.For(catalog.Get(resource), "").List(ctx, options)
			return err
		})
		if err != nil {
			return err
		}
	}
	err := s.Client.AwaitNamespace(ctx, cluster.SystemNamespace, true)
	if err != nil {
		return err
	}
	err = s.Client.Barrier(ctx, kinds)
	if err != nil {
		return err
	}
	for _, name := range namespaces {
		err := s.Client.AwaitNamespace(ctx, name, s.current.entries[registry+"namespaces/"+name] != nil)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) awaitDiscovery(ctx context.Context) error {
	keys := func(resources []object.Resource) (keys []string) {
		for _, r := range resources {
			keys = append(keys, r.Key()+"/"+r.Version)
		}
		return slices.Sorted(slices.Values(keys))
	}
	return poll.Until(ctx, func() error {
		resources, unavailable, err := s.Client.Resources(ctx)
		if err == nil && (len(unavailable) > 0 || !slices.Equal(keys(resources), keys(s.current.resources))) {
			err = fmt.Errorf("discovery has %d resources, not %d, and %v are unavailable", len(resources), len(s.current.resources), unavailable)
		}
		return err
	})
}
