// Package helm has Helm's own actions install, upgrade and uninstall charts in a trial. It gives them what Tardy has to control: templates
// that are rendered within limits, writes that faults can put off, and waits on the trial's clock.
package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/workload"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// fieldManager is the name under which the helm command owns fields. The library takes the executable's.
const fieldManager = "helm"

var nameFieldManager = sync.OnceFunc(func() { kube.ManagedFieldsManager = fieldManager })

// Helm serves one trial.
type Helm struct {
	world     *world.World
	applier   *apply.Applier
	workloads *workload.Tracker
	// items are the objects that the trial expects.
	items []manifest.Item
	// replaced holds those of the setup's charts that something else takes the place of, in later revisions too.
	replaced map[member]bool

	mutex sync.Mutex
	early map[object.ID]*early
}

// member is an object of a release, by its manifest.Key.
type member struct{ namespace, release, key string }

// early is a chart's CRD or namespace. Tardy applies those with the setup's own, before Helm runs, since installing a
// CRD in each trial is slow and the controller manager has to fill a namespace. Helm does not see one until it gets to it.
type early struct {
	item     manifest.Item
	digest   string
	isHidden bool
}

// IsEarly reports whether Tardy applies the item before Helm runs, if it is a chart's.
func IsEarly(item manifest.Item) bool { return object.HoldsOthers(item.Object) }

// New takes the objects of the setup and of the steps. One of a setup's chart that is missing from them is left out of its release.
func New(w *world.World, applier *apply.Applier, workloads *workload.Tracker, releases []*manifest.Release, items []manifest.Item) *Helm {
	nameFieldManager()
	h := &Helm{world: w, applier: applier, workloads: workloads, items: items, replaced: map[member]bool{}, early: map[object.ID]*early{}}
	for _, r := range releases {
		if !r.InSetup() {
			continue
		}
		for key := range r.Forecast {
			h.replaced[member{r.Namespace, r.Name, key}] = true
		}
		for _, item := range items {
			if item.Chart != r.Chart.Place {
				continue
			}
			key := manifest.Key(item.GetKind(), item.GetName())
			delete(h.replaced, member{r.Namespace, r.Name, key})
			if IsEarly(item) {
				h.early[manifest.Identify(w.Mirror.Catalog, item)] = &early{item, r.Forecast[key], true}
			}
		}
	}
	return h
}

// Caller is the part of the trial on whose behalf Helm acts.
type Caller interface {
	// Try makes a write, and may make it again if the server refuses it.
	Try(ctx context.Context, write func() error) error
	// Applied is told of objects that have been written or put off, once the mirror has caught up.
	Applied(items []manifest.Item)
	// Released is called once the chart's objects, other than its hooks, have been written or put off.
	Released()
	// Await returns when the wait is over.
	Await(ctx context.Context, wait Wait) error
}

// ErrHookFailed says that a hook's Job or pod has failed for good.
var ErrHookFailed = errors.New("a hook has failed")

// run is one of Helm's actions under way.
type run struct {
	*Helm
	// ctx is kept since Helm passes none on to its requests and its waits.
	ctx     context.Context
	release *manifest.Release
	caller  Caller
	rest    *rest.Config
	mapper  *mapper
	config  *action.Configuration

	hookFailed atomic.Bool
	// lastRefusal is the server's message for the last delete or patch that failed.
	lastRefusal atomic.Pointer[string]
	// settling guards unsettled, which holds what has been written since the server last caught up.
	settling  sync.Mutex
	unsettled []manifest.Item
}

func (h *Helm) begin(ctx context.Context, release *manifest.Release, caller Caller) (*run, error) {
	r := &run{Helm: h, ctx: ctx, release: release, caller: caller}
	r.mapper = newMapper(r.discover)
	r.rest = &rest.Config{
		Host: h.world.Client.Config.Host, Transport: proxy.Transport(h.world.Client.HTTP.Transport, r.handle),
		QPS: -1, WarningHandler: rest.NoWarnings{}, UserAgent: fieldManager, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
	}
	typed, err := kubernetes.NewForConfig(r.rest)
	if err != nil {
		return nil, err
	}
	r.config = action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	r.config.KubeClient = client{&kube.Client{Factory: factory{r.rest, typed, r.mapper}, Namespace: release.Namespace}, r}
	r.config.Releases = storage.Init(driver.NewSecrets(typed.CoreV1().Secrets(release.Namespace)))
	r.config.Releases.SetLogger(slog.DiscardHandler)
	r.config.HookOutputFunc = func(_, _, _ string) io.Writer { return io.Discard }
	// The templates have seen the cluster's own by the time that the action runs.
	r.config.Capabilities = common.DefaultCapabilities
	return r, h.world.Sync(ctx)
}

// settle lets the server and the mirror catch up with what has been written.
func (r *run) settle() error {
	r.settling.Lock()
	defer r.settling.Unlock()
	return r.settleLocked()
}

func (r *run) settleLocked() error {
	kinds := map[string]bool{}
	for _, item := range r.unsettled {
		if !r.applier.IsPutOff(manifest.Identify(r.world.Mirror.Catalog, item)) {
			kinds[item.GetKind()] = true
		}
	}
	err := r.applier.Settle(r.ctx, kinds)
	if err == nil {
		r.caller.Applied(r.unsettled)
		r.unsettled = nil
	}
	return r.abortOn(err)
}

// abortOn ends the trial for a failure of Tardy's own, which Helm would pass on as one of the chart's.
func (r *run) abortOn(err error) error {
	if err != nil && r.ctx.Err() == nil {
		r.world.Abort(fmt.Errorf("carrying out Helm's work on %s: %w", r.release.Name, err))
	}
	return err
}
