package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// Install is helm install. Like the other actions it returns an input error, or else one in Helm's own words.
func (h *Helm) Install(ctx context.Context, release *manifest.Release, caller Caller) error {
	r, err := h.begin(ctx, release, caller)
	if err != nil {
		return err
	}
	return r.deploy(1)
}

// Upgrade is helm upgrade --install. For an install it first applies the items, which are the chart's crds/ and its namespace.
func (h *Helm) Upgrade(ctx context.Context, release *manifest.Release, first []manifest.Item, caller Caller) error {
	r, err := h.begin(ctx, release, caller)
	if err != nil {
		return err
	}
	last, err := r.lastRevision()
	if err == nil && last == 0 {
		err = h.applier.Apply(ctx, first, true)
	}
	if err != nil {
		return err
	}
	return r.deploy(last + 1)
}

// Uninstall is helm uninstall.
func (h *Helm) Uninstall(ctx context.Context, release *manifest.Release, caller Caller) error {
	r, err := h.begin(ctx, release, caller)
	if err == nil {
		_, err = r.lastRevision()
	}
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(r.config)
	uninstall.DeletionPropagation = "background"
	_, err = uninstall.Run(release.Name)
	// Helm only logs why it could not delete an object.
	refusal := r.lastRefusal.Load()
	if err != nil && refusal != nil {
		err = fmt.Errorf("%w: %s", err, *refusal)
	}
	return errors.Join(err, r.settle())
}

// lastRevision is 0 if there is no such release. It refuses somebody else's on a shared cluster.
func (r *run) lastRevision() (int, error) {
	revisions := []int{0}
	shared := r.world.Access.Shared
	selector := labels.SelectorFromSet(labels.Set{"owner": "helm", "name": r.release.Name})
	for _, record := range r.world.Mirror.List(object.Secrets.ID(r.release.Namespace, "")) {
		if !selector.Matches(labels.Set(record.GetLabels())) {
			continue
		}
		if shared != nil && !shared.Owns(object.Secrets.ID(r.release.Namespace, record.GetName())) {
			return 0, r.release.Chart.Errorf("the release %s: %v", r.release.Name, errNotOurs)
		}
		revision, _ := strconv.Atoi(record.GetLabels()["version"]) // Helm writes it
		revisions = append(revisions, revision)
	}
	return slices.Max(revisions), nil
}

// deploy installs the first revision, or upgrades to a later one.
func (r *run) deploy(revision int) error {
	rendered, err := r.render(revision)
	if err != nil {
		return err
	}
	var values map[string]any
	err = json.Unmarshal(r.release.Chart.Values, &values)
	if err != nil {
		return fmt.Errorf("reading the values of %s: %w", r.release.Name, err)
	}
	serverSide := r.release.Helm != 3
	if revision == 1 {
		install := action.NewInstall(r.config)
		install.ReleaseName, install.Namespace, install.ServerSideApply = r.release.Name, r.release.Namespace, serverSide
		_, err = install.Run(rendered, values)
	} else {
		upgrade := action.NewUpgrade(r.config)
		upgrade.Namespace, upgrade.ResetValues, upgrade.ServerSideApply = r.release.Namespace, true, strconv.FormatBool(serverSide)
		_, err = upgrade.Run(r.release.Name, rendered, values)
	}
	return errors.Join(err, r.settle())
}
