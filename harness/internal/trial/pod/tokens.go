package pod

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// RenewTokens gives new tokens to the pods in which the program runs, and returns the old ones. A nil node has none.
func (n *Node) RenewTokens(ctx context.Context, p *program.Program) ([]string, error) {
	if n == nil {
		return nil, nil
	}
	n.mutex.Lock()
	workers := slices.Collect(maps.Values(n.workers))
	n.mutex.Unlock()
	var old []string
	for _, w := range workers {
		if !slices.ContainsFunc(w.members, func(m *member) bool { return m.program == p }) {
			continue
		}
		w.files.Lock()
		volumes := slices.Collect(maps.Values(w.volumes))
		w.files.Unlock()
		for _, v := range volumes {
			replaced, err := w.renewTokens(ctx, v)
			if err != nil && w.life.Err() == nil {
				return nil, err
			}
			old = append(old, replaced...)
		}
	}
	return old, nil
}

func (w *worker) renewTokens(ctx context.Context, v *mounted) ([]string, error) {
	var replaced []string
	for _, source := range v.projection.Sources {
		wanted := source.ServiceAccountToken
		if wanted == nil {
			continue
		}
		w.files.Lock()
		old := v.tokens[wanted.Path]
		w.files.Unlock()
		token, err := w.World.Client.OtherToken(ctx, old, w.account(), strings.Fields(wanted.Audience), w.pod)
		if err != nil {
			return nil, err
		}
		w.World.Trace.Secrets.Add([]byte(token))
		w.files.Lock()
		v.tokens[wanted.Path] = token
		err = w.project(v, object.Update{ID: w.account()})
		w.files.Unlock()
		if err != nil {
			return nil, err
		}
		replaced = append(replaced, old)
	}
	return replaced, nil
}
