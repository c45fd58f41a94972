// Package store reads and restores a cluster through its etcd, in which the server must keep objects as JSON.
package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/tardy/tardy/harness/internal/base/object"
)

const registry = "/registry/"

// decode returns the object stored under a key, or nil if it holds something else.
func decode(kv *mvccpb.KeyValue) *object.Object {
	o := &object.Object{}
	if kv == nil || !strings.HasPrefix(string(kv.Key), registry) || strings.HasPrefix(string(kv.Key), registry+"masterleases/") || o.UnmarshalJSON(kv.Value) != nil {
		return nil
	}
	o.SetResourceVersion(strconv.FormatInt(kv.ModRevision, 10))
	return o
}

// Follow implements cluster.Cluster with one watch of all of etcd, which is the only place that has one true order.
func (s *Store) Follow(ctx context.Context, apply func(object.Change)) (func(), error) {
	all, err := s.Etcd.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return nil, fmt.Errorf("reading etcd: %w", err)
	}
	for _, kv := range all.Kvs {
		var o *object.Object
		kept := s.current.entries[string(kv.Key)]
		if kept != nil && kept.revision == kv.ModRevision {
			o = kept.object
		} else {
			o = decode(kv)
		}
		apply(object.Change{Revision: all.Header.Revision, Object: o})
	}
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	responses := s.Etcd.Watch(watching, "", clientv3.WithPrefix(), clientv3.WithRev(all.Header.Revision+1), clientv3.WithPrevKV())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for response := range responses {
			for _, event := range response.Events {
				change := object.Change{Revision: event.Kv.ModRevision, Deleted: event.Type == clientv3.EventTypeDelete}
				if change.Deleted {
					change.Object = decode(event.PrevKv)
				} else {
					change.Object = decode(event.Kv)
				}
				apply(change)
			}
		}
		if watching.Err() == nil {
			s.Fail(errors.New("the watch of etcd ended by itself"))
		}
	}()
	return func() { cancel(); <-done }, nil
}

// serverOwned reports whether a key belongs to the running server rather than to any trial.
func serverOwned(key string) bool {
	return slices.ContainsFunc([]string{"masterleases/", "peerserverleases/", "leases/kube-system/apiserver-", "leases/kube-system/kube-apiserver-"},
		func(prefix string) bool { return strings.HasPrefix(key, registry+prefix) })
}
