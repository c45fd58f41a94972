package apply

import (
	"cmp"
	"context"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// batches yields the items one by one. With together set, it yields in one batch the neighbours whose order cannot
// matter: those of one kind, with different names.
func batches(items []manifest.Item, together bool) iter.Seq[[]manifest.Item] {
	return func(yield func([]manifest.Item) bool) {
		var batch []manifest.Item
		names := map[string]bool{}
		for _, item := range items {
			name := item.GetNamespace() + "/" + item.GetName()
			fits := len(batch) == 0 || together && batch[0].GroupVersionKind() == item.GroupVersionKind() && !names[name]
			if !fits {
				if !yield(batch) {
					return
				}
				batch = nil
				clear(names)
			}
			batch = append(batch, item)
			names[name] = true
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// atOnce keeps a server with a few cores busy.
const atOnce = 4

// sideBySide returns the error of the first item in the list that has one. After an error no more are begun.
func sideBySide(items []manifest.Item, work func(manifest.Item) error) error {
	problems := make([]error, len(items))
	group, failure := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for i, item := range items {
		if failure.Err() != nil {
			break
		}
		group.Go(func() error {
			problems[i] = work(item)
			return problems[i]
		})
	}
	_ = group.Wait() // it is among the problems
	return cmp.Or(problems...)
}
