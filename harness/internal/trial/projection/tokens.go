package projection

import (
	"context"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Mint gets a token for a source of the volume, which is not the old one. It is written with the volume's next change.
func (s *Set) Mint(ctx context.Context, v *Volume, source *corev1.ServiceAccountTokenProjection, old string) (string, error) {
	defer s.world.Meter.Work()()
	token, err := s.world.Client.Token(ctx, old, s.owner.Account, strings.Fields(source.Audience), s.owner.Pod)
	if err != nil {
		return "", err
	}
	s.world.Trace.Secrets.Add([]byte(token))
	s.Lock()
	defer s.Unlock()
	if v.tokens == nil {
		v.tokens = map[string]string{}
	}
	v.tokens[source.Path] = token
	return token, nil
}

// RenewTokens replaces every token in the files, and returns the old ones.
func (s *Set) RenewTokens(ctx context.Context) (replaced []string, err error) {
	s.Lock()
	old := map[*Volume]map[string]string{}
	for _, v := range s.volumes {
		old[v] = maps.Clone(v.tokens)
	}
	s.Unlock()
	for v, tokens := range old {
		for _, source := range v.Projected.Sources {
			wanted := source.ServiceAccountToken
			if wanted == nil || tokens[wanted.Path] == "" || s.life.Err() != nil {
				continue
			}
			err = s.renew(ctx, v, wanted, tokens[wanted.Path])
			if err == nil {
				replaced = append(replaced, tokens[wanted.Path])
			} else if s.life.Err() == nil { // else its pod has just been deleted
				return nil, err
			}
		}
	}
	return replaced, nil
}

func (s *Set) renew(ctx context.Context, v *Volume, source *corev1.ServiceAccountTokenProjection, old string) error {
	_, err := s.Mint(ctx, v, source, old)
	if err != nil {
		return err
	}
	s.Lock()
	defer s.Unlock()
	return s.project(v, object.Update{ID: s.owner.Account})
}
