package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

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
	for _, resource := range s.current.served { // each version has a cache of its own
		revision, isTouched := latest[resource.Key()]
		if !isTouched {
			continue
		}
		err := s.awaitCache(ctx, resource, revision)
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

// awaitCache does its own retries, since client-go would wait for a whole second when a cache is still starting.
func (s *Store) awaitCache(ctx context.Context, r object.Resource, revision int64) error {
	root := "/apis"
	if r.Group == "" {
		root = "/api"
	}
	return poll.Until(ctx, func() error {
		return s.Client.Discovery.RESTClient().Get().AbsPath(root, r.Group, r.Version, r.Plural).MaxRetries(0).
			Param("resourceVersion", strconv.FormatInt(revision, 10)).Param("resourceVersionMatch", string(metav1.ResourceVersionMatchNotOlderThan)).
			Param("fieldSelector", "metadata.name=none").Do(ctx).Error()
	})
}

// awaitDiscovery returns once discovery lists the same versions of the same resources as at the checkpoint.
func (s *Store) awaitDiscovery(ctx context.Context) error {
	names := func(resources []object.Resource) sets.Set[string] {
		all := sets.New[string]()
		for _, r := range resources {
			all.Insert(r.Key() + "/" + r.Version)
		}
		return all
	}
	wanted := names(s.current.served)
	return poll.Until(ctx, func() error {
		resources, unavailable, err := s.Client.AllVersions(ctx)
		listed := names(resources)
		if err == nil && (len(unavailable) > 0 || !listed.Equal(wanted)) {
			err = fmt.Errorf("discovery lacks %v, still has %v, and lists %v as unavailable",
				sets.List(wanted.Difference(listed)), sets.List(listed.Difference(wanted)), unavailable)
		}
		return err
	})
}
