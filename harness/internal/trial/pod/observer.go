// Package pod watches the pods of a trial, on any cluster. It makes their containers programs, records what they lack,
// mount and run, and tells which of them is calling the API server. What runs them is a Runtime.
package pod

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Runtime is what a cluster has to run its pods: the kubelet's stand-in, or real nodes.
type Runtime interface {
	// Run returns once nothing runs in the pod any more. It reports each run of a container to the Pod's Start, with a
	// handle by which a fault can signal it.
	Run(context.Context, *Pod) error
	// Release lets the pods with programs start.
	Release()
	// Runs reports whether something runs in the pod.
	Runs(pod *object.Object) bool
	// Revisit looks at every pod again, after a hold has changed.
	Revisit()
	// Lag returns how much longer than under the stand-in the pods may have had to wait.
	Lag() time.Duration

	// These come from Holds and Waits.
	AddHold(Hold)
	Held(pod *object.Object) bool
	Unavoidable() time.Duration
	SlowUntil() time.Duration
}

// Options are what an Observer needs of the rest of the trial.
type Options struct {
	Programs *program.Registry
	// Handle is the way of every request.
	Handle proxy.Handler
	// Names knows which parts of a name are made up.
	Names *names.Table
	// Issues reports whether Tardy issues the certificate in a Secret, and which Services the API server expects it of.
	Issues func(secret object.ID) (services []object.ID, isIssued bool)
	// OnWorkload is called when a workload's programs join the trial.
	OnWorkload func(workload object.ID, name string)
	// OnIdle is called when it turns out that nothing can run in a workload, by no fault of the programs.
	OnIdle func(workload object.ID, why string)
}

// Observer follows the pods of one trial.
type Observer struct {
	world   *world.World
	options Options
	callers *callers

	// joining guards the next two, and is held while programs join.
	joining      sync.Mutex
	programNames *manifest.Names
	// picked holds the operators that have a workload, by that.
	picked map[object.ID]*program.Program

	mutex sync.Mutex
	// pods holds the latest of each name, even if that is gone.
	pods map[object.ID]*Pod
	// seen holds the image of every container so far, and described the workloads whose uses are in the trace.
	seen      map[string]bool
	described map[object.ID]bool
}

// NewObserver returns one that follows nothing yet.
func NewObserver(w *world.World, options Options) *Observer {
	return &Observer{
		world: w, options: options, callers: newCallers(w, options.Handle), programNames: manifest.NewNames(w.Plan),
		picked: map[object.ID]*program.Program{}, pods: map[object.ID]*Pod{}, seen: map[string]bool{}, described: map[object.ID]bool{},
	}
}

// Follow hands each pod to the runtime from now on.
func (o *Observer) Follow(runtime Runtime) {
	o.world.Mirror.Listen(nil, func(update object.Update) {
		switch update.ID.Resource {
		case object.Pods.Key():
			o.observe(update, runtime)
		case object.Secrets.Key(), object.ConfigMaps.Key():
			for _, p := range o.withPrograms() {
				p.Volumes.Refresh(update)
			}
		}
	})
}

func (o *Observer) observe(update object.Update, runtime Runtime) {
	known := o.Get(update.ID)
	if known != nil && update.New != nil && update.New.GetUID() == known.Initial.UID {
		known.update(object.As[corev1.Pod](update.New))
		known.Volumes.Refresh(update)
		return
	}
	if known != nil {
		known.update(nil)
	}
	// The kubelet's stand-in learns of a pod when that is bound to its node.
	if update.New == nil || object.Text(update.New, "spec", "nodeName") == "" && o.world.Plan.Can(capability.StandInKubelet) {
		return
	}
	added, err := o.newPod(update.ID, update.New)
	if err != nil {
		o.world.Abort(err)
		return
	}
	o.mutex.Lock()
	earlier := o.pods[update.ID]
	o.pods[update.ID] = added
	for _, image := range images.Of(&added.Initial.Spec) {
		o.seen[image] = true
	}
	o.mutex.Unlock()
	o.world.Go(func(ctx context.Context) error {
		defer close(added.ended)
		if earlier != nil {
			<-earlier.ended // the trace tells pods apart by their names
		}
		return runtime.Run(ctx, added)
	})
}

// Get returns the pod of that name, or nil.
func (o *Observer) Get(id object.ID) *Pod {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.pods[id] == nil || o.pods[id].IsGone() {
		return nil
	}
	return o.pods[id]
}

func (o *Observer) withPrograms() []*Pod {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(o.pods)), func(p *Pod) bool { return p.Main == nil })
}

// ProgramOf returns the program that stands for a pod as a whole, or "" if it has none.
func (o *Observer) ProgramOf(id object.ID) string {
	p := o.Get(id)
	if p == nil || p.Main == nil {
		return ""
	}
	return p.Main.Name
}

// SeenImages returns the images of all the pods so far, mapped or not.
func (o *Observer) SeenImages() []string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.Sorted(maps.Keys(o.seen))
}

// Close must follow the end of every run. It returns once the server is done with the pods' requests.
func (o *Observer) Close() {
	o.joining.Lock()
	defer o.joining.Unlock()
	listener, _ := o.callers.listen() // which opens none any more
	if listener != nil {
		listener.Close()
	}
}
