package endstate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Act is one thing that can happen to an object, or to a value in it, on the way to a state.
type Act struct {
	Deed   trace.Deed
	Object object.ID
	Field  string
}

// removed is the deed of whoever deletes an object. The garbage collector and a program may race to do that.
const removed trace.Deed = "removed"

// deeds follows what happens to the objects, under the names that they have in this trial.
type deeds struct {
	counts map[Act]int
	// versions holds the values that each field has had since its object was made, and firsts the first one ever.
	versions map[object.ID]map[string]*versions
	firsts   map[Act]string
	// lives says, in order, when each object with a made-up name began and ended.
	lives []birthOrDeath
	// gone holds the objects that no longer exist, and ending those whose name has a deleted or terminating object.
	gone   map[types.UID]object.ID
	ending map[object.ID]bool
	// owners holds the owner that was gone when each orphan was made.
	owners  map[object.ID]object.ID
	service service

	// These hold the program that last wrote an object, that made it, that deleted it, and that saw to its deletion.
	writers, creators, deleters, finalizers map[object.ID]string
	// deleted holds the objects that a program has deleted since they were last made.
	deleted map[object.ID]bool
}

type birthOrDeath struct {
	id     object.ID
	change int
}

// versions are those of one value. Only their digests are kept.
type versions struct {
	seen   map[string]bool
	latest string
	length int
	since  time.Duration
}

func newDeeds() *deeds {
	return &deeds{
		counts: map[Act]int{}, versions: map[object.ID]map[string]*versions{}, firsts: map[Act]string{}, gone: map[types.UID]object.ID{},
		ending: map[object.ID]bool{}, owners: map[object.ID]object.ID{}, writers: map[object.ID]string{}, creators: map[object.ID]string{},
		deleters: map[object.ID]string{}, finalizers: map[object.ID]string{}, deleted: map[object.ID]bool{},
		service: service{counts: map[Act][]int{}, applications: map[object.ID][]Act{}, rollers: map[Act]string{}},
	}
}

// takeCommit takes a write of a program. It comes at about the same time as its change, in either order.
func (d *deeds) takeCommit(e trace.Event) {
	d.service.takeCommit(e)
	switch {
	case e.Verb == "delete" && !d.deleted[e.Object]:
		d.deleted[e.Object] = true
		d.deleters[e.Object] = e.Program
		d.counts[Act{Deed: trace.Deletes, Object: e.Object}]++
	case e.Verb == "delete":
	case e.Code == 201 && e.Subresource == "":
		d.creators[e.Object] = e.Program
		delete(d.deleted, e.Object)
	default:
		d.writers[e.Object] = e.Program
		if d.ending[e.Object] && e.Subresource == "" {
			d.finalizers[e.Object] = e.Program
		}
	}
}

// ObserveChange takes the next change of the cluster, once the table of names has had it, and the time on the trial's clock.
func (w *Watch) ObserveChange(update object.Update, now time.Duration) {
	w.reading.Lock()
	delete(w.known, update.ID) // it may have been read in the moment before its name, UID and address were known
	w.reading.Unlock()
	if object.IsRoutine(update.ID.Resource) || object.IsRelease(update.ID) {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	d := w.deeds
	d.takeExistence(update)
	if update.New == nil {
		delete(d.versions, update.ID)
		return
	}
	if d.versions[update.ID] == nil {
		d.versions[update.ID] = map[string]*versions{}
	}
	values := valuesOf(update.ID, update.New)
	for field := range d.versions[update.ID] {
		values[field] += "" // so that one which has been removed counts as empty
	}
	for field, value := range values {
		d.takeValue(Act{Object: update.ID, Field: field}, moment.ReplaceAllString(w.names.Text(value), ""), now)
	}
}

func (d *deeds) takeExistence(update object.Update) {
	isLive := func(o *object.Object) bool { return o != nil && o.GetDeletionTimestamp() == nil }
	d.ending[update.ID] = !isLive(update.New)
	switch {
	case update.Old == nil:
		d.lives = append(d.lives, birthOrDeath{update.ID, 1})
		d.takeOwners(update)
	case isLive(update.Old) && !isLive(update.New):
		d.lives = append(d.lives, birthOrDeath{update.ID, -1})
		d.counts[Act{Deed: removed, Object: update.ID}]++
	}
	if update.New == nil && update.Old != nil {
		d.gone[update.Old.GetUID()] = update.ID
	}
}

func (d *deeds) takeOwners(creation object.Update) {
	if creation.New == nil {
		return
	}
	for _, reference := range creation.New.GetOwnerReferences() {
		owner, isGone := d.gone[reference.UID]
		if isGone {
			d.owners[creation.ID] = owner
			d.counts[Act{Deed: trace.Orphans, Object: creation.ID}]++
		}
	}
}

// addressField stands for all the addresses that a load balancer has given a Service.
const addressField = "status.loadBalancer.ingress"

// valuesOf returns the values of an object whose loss does harm at once, by their fields. No replicas count as no value.
func valuesOf(id object.ID, o *object.Object) map[string]string {
	values := map[string]string{}
	switch {
	case id.Resource == object.Secrets.Key(), id.Resource == object.ConfigMaps.Key():
		for key, content := range object.Files(o) {
			values["data."+key] = string(content)
		}
	case id.Resource == object.Services.Key():
		for _, ingress := range object.Items(o, "status", "loadBalancer", "ingress") {
			values[addressField] += object.Text(ingress, "ip") + object.Text(ingress, "hostname") + " "
		}
	case object.KeepsPods(id.Resource):
		replicas, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
		if replicas > 0 {
			values["spec.replicas"] = fmt.Sprint(replicas)
		}
	}
	return values
}

func (d *deeds) takeValue(at Act, value string, now time.Duration) {
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(value)))
	v := d.versions[at.Object][at.Field]
	switch {
	case v == nil && value == "", v != nil && v.latest == digest:
		return
	case v == nil:
		v = &versions{seen: map[string]bool{}}
		d.versions[at.Object][at.Field] = v
	case value == "":
	case v.seen[digest]:
		d.counts[Act{trace.TakesBack, at.Object, at.Field}]++
	// A value that is older than the clean runs' patience may be due for renewal, and one of another length has grown.
	case now-v.since < plan.PatientRest && isAboutAsLong(len(value), v.length):
		d.counts[Act{trace.Replaces, at.Object, at.Field}]++
	}
	v.latest = digest
	if value == "" {
		return
	}
	at.Deed = trace.Replaces
	if d.firsts[at] == "" {
		d.firsts[at] = digest
	}
	v.seen[digest], v.length, v.since = true, len(value), now
}

// isAboutAsLong allows for the few bytes by which keys and addresses of one sort differ.
func isAboutAsLong(a, b int) bool { return max(a-b, b-a) <= 2+max(a, b)/50 }

// stabilized returns the counts and the first values under stable names. The count of a duplicate is the most that there
// were of it at once, and that of a disruption the most pods that were down.
func (d *deeds) stabilized(stable func(object.ID) object.ID) (counts map[Act]int, firsts map[Act]string) {
	counts, firsts = map[Act]int{}, map[Act]string{}
	for act, count := range d.counts {
		act.Object = stable(act.Object)
		counts[act] += count
	}
	for act, first := range d.firsts {
		act.Object = stable(act.Object)
		firsts[act] = max(firsts[act], first)
	}
	for act, inService := range d.service.counts {
		act.Object = stable(act.Object)
		counts[act] = max(counts[act], mostDown(inService))
	}
	live := map[Act]int{}
	for _, life := range d.lives {
		act := Act{Deed: trace.Duplicates, Object: stable(life.id)}
		if d.creators[life.id] != "" && act.Object.IsPattern() {
			live[act] += life.change
			counts[act] = max(counts[act], live[act])
		}
	}
	return counts, firsts
}

// doer returns the program that did the act, and one of the objects by its name in this trial. Without a program it is
// nobody's harm: the plan's own steps and Kubernetes' controllers do such things too.
func (d *deeds) doer(act Act, stable func(object.ID) object.ID) (program string, id object.ID) {
	programs := d.writers
	switch act.Deed {
	case trace.Deletes:
		programs = d.deleters
	case trace.Duplicates, trace.Orphans:
		programs = d.creators
	case trace.Disrupts:
		return d.service.roller(act, stable), act.Object
	default:
	}
	for _, id := range slices.SortedFunc(maps.Keys(programs), object.ID.Compare) {
		if stable(id) == act.Object && (act.Deed != trace.Orphans || d.owners[id] != object.ID{}) {
			return programs[id], id
		}
	}
	return "", object.ID{}
}
