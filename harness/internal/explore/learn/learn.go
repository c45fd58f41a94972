// Package learn reads from clean runs what the programs depend on.
package learn

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func add[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// addUpTo appends the item unless the list has it, or has reached the limit of those that are alike.
func addUpTo[T any](list *[]T, item T, limit int, isAlike func(T) bool) {
	alike := slices.DeleteFunc(slices.Clone(*list), func(other T) bool { return !isAlike(other) })
	if len(alike) < limit && !slices.ContainsFunc(alike, func(other T) bool { return reflect.DeepEqual(other, item) }) {
		*list = append(*list, item)
	}
}

type learner struct {
	Profile
	plan *plan.Plan
	// roles holds those of all the programs that ran.
	roles plan.Roles
	// readers holds the programs that have read each object through the API.
	readers map[object.ID][]string
	// named holds the objects that every clean run creates under the same stable name, by which a plan can pick a request.
	named map[object.ID]creation
}

// stabilized returns the events with the stable names of their objects.
func stabilized(events []trace.Event, table *names.Table) []trace.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].Object = table.ID(events[i].Object)
	}
	return events
}

// From returns the profile of the plan's programs, given the traces of its clean runs.
func From(p *plan.Plan, manifests manifest.Set, runs [][]trace.Event) Profile {
	l := &learner{plan: p, readers: map[object.ID][]string{}}
	l.roles, l.Users = p.Roles(), map[object.ID][]string{}
	l.studyPlan(manifests)
	// Only what is there in every run can be named in a plan.
	runs = slices.Clone(runs)
	everywhere := map[object.ID]int{}
	for i, events := range runs {
		h := history.Of(p, events)
		runs[i] = stabilized(events, h.Names)
		l.Took = max(l.Took, h.Activity()-timeline.Zero(events))
		for id := range creations(runs[i]) {
			everywhere[id]++
		}
	}
	for _, events := range runs {
		made := creations(events)
		maps.DeleteFunc(made, func(id object.ID, _ creation) bool { return everywhere[id] < len(runs) })
		l.named = maps.Clone(made)
		roles := trace.Roles(p, events)
		// To hold the create of an object with a generated name back, it has to be a program that sends it.
		maps.DeleteFunc(made, func(_ object.ID, c creation) bool { return c.isGenerated && (c.by == "" || !roles.Counts(c.by, "")) })
		l.studyTrace(events, made, manifests)
		l.studyDeletions(events)
		l.studyRewinds(events)
		// The other faults need the object's very name.
		maps.DeleteFunc(made, func(id object.ID, _ creation) bool { return id.IsPattern() })
		l.studyFields(events, made)
		l.studyChildren(events, made)
		l.studyPrograms(events)
		l.studyRuns(events, made)
		l.studyInputs(events, made)
		l.studyWatches(events)
		l.studyGrants(events, made, manifests)
		l.studyWork(events)
		l.studyUsers(events)
	}
	l.studyWebhooks(manifests, runs)
	l.studyLastStatuses(runs)
	for id := range l.named {
		if slices.Contains(l.CRDs, id.Resource) {
			add(&l.CRDsInUse, id.Resource)
		}
	}
	for _, u := range l.Objects {
		u.Work = u.Work || slices.ContainsFunc(l.Objects, func(inner *Use) bool { return inner.Work && u.ID == object.Namespaces.ID("", inner.ID.Namespace) })
	}
	return l.Profile
}

// creation is an object that came to be during a trial.
type creation struct {
	by          string
	labels      labels.Set
	isGenerated bool
}

func creations(events []trace.Event) map[object.ID]creation {
	made := map[object.ID]creation{}
	creators := map[object.ID]string{}
	for _, e := range events {
		if e.Type == trace.Commit && e.Code == 201 && e.Subresource == "" {
			creators[e.Object] = e.Program
		}
	}
	for _, e := range events {
		if e.Type == trace.Change && e.Verb == "create" && e.Object.Namespace != cluster.SystemNamespace && !object.IsRoutine(e.Object.Resource) && !object.IsRelease(e.Object) {
			made[e.Object] = creation{creators[e.Object], e.Labels, names.IsGenerated(&e)}
		}
	}
	return made
}

func (l *learner) use(id object.ID) *Use {
	i := slices.IndexFunc(l.Objects, func(u *Use) bool { return u.ID == id })
	if i < 0 {
		i = len(l.Objects)
		l.Objects = append(l.Objects, &Use{ID: id})
	}
	return l.Objects[i]
}

func (l *learner) studyPlan(manifests manifest.Set) {
	certificates := map[object.ID]bool{}
	for item := range manifests.All() {
		_, has := object.Files(item.Object)["tls.crt"]
		if has {
			certificates[object.Secrets.ID(cmp.Or(item.GetNamespace(), "default"), item.GetName())] = true
		}
		if item.GetKind() == object.APIServices.Kind && len(manifest.References(item.Object)) > 0 {
			add(&l.APIs, object.Text(item.Object, "spec", "group")+"/"+object.Text(item.Object, "spec", "version"))
		}
	}
	for _, operator := range l.plan.Operators {
		for _, serve := range operator.Serves {
			certificates[object.Secrets.In(serve.Secret)] = true
		}
	}
	l.plan.EachProgram(func(_, name string, program scenario.Program) {
		for _, mount := range program.Mounts {
			id := cmp.Or(object.Secrets.In(mount.Secret), object.ConfigMaps.In(mount.ConfigMap))
			if mount.Optional || l.plan.Roles().IsOperator(name) {
				u := l.use(id)
				u.ByName = true
				u.GatesStart = u.GatesStart || !mount.Optional
			}
			if certificates[id] && l.plan.Roles().IsOperator(name) {
				add(&l.Certificates, id.Namespace+"/"+id.Name)
			}
		}
	})
}

func (l *learner) studyTrace(events []trace.Event, made map[object.ID]creation, manifests manifest.Set) {
	custom := map[string]bool{}
	for item := range manifests.All() {
		custom[item.GetName()] = custom[item.GetName()] || item.GetKind() == object.CRDs.Kind
	}
	for id := range made {
		custom[id.Name] = custom[id.Name] || id.Resource == object.CRDs.Key()
	}
	roles := trace.Roles(l.plan, events)
	maps.Copy(l.roles, roles)
	idle := idleWrites(events)
	var lastRead object.ID
	var began time.Duration
	for _, e := range events {
		switch {
		case e.Type == trace.Ready:
			began = e.At
		case e.Type == trace.StepsBegin:
			l.ReadyAfter = max(l.ReadyAfter, e.At-began)
		case e.Type == trace.Check && !e.Failed && strings.HasPrefix(e.Check, "expect"):
			add(&l.Sources, lastRead)
		case e.Type == trace.Join, e.Type == trace.Uses:
			l.studyPod(e, made)
		case !roles.Counts(e.Program, ""):
		case e.Type == trace.Commit && idle[e.Request] && roles.IsOperator(e.Program):
		case e.Type == trace.Commit && !object.IsRoutine(e.Object.Resource):
			l.wrote(e)
		case e.Type == trace.Response && e.Object.Resource == "":
			l.Discovers = l.Discovers || strings.HasPrefix(e.Path, "/apis")
		case e.Succeeded():
			if custom[e.Object.Resource] {
				add(&l.CRDs, e.Object.Resource)
			}
			l.touched(e, made, custom[e.Object.Resource])
			if e.Verb == "get" {
				lastRead = e.Object
			}
		}
	}
}

// touched notes what a successful request needed, other than what the program made itself.
func (l *learner) touched(e trace.Event, made map[object.ID]creation, custom bool) {
	needs := func(id object.ID) bool {
		c, exists := made[id]
		isOwnPod := e.Pod != "" && id.Covers(object.Pods.ID(id.Namespace, e.Pod))
		return exists && c.by != e.Program && !isOwnPod
	}
	reads := e.Verb == "list" || e.Verb == "watch"
	namespace := object.Namespaces.ID("", e.Object.Namespace)
	if needs(namespace) {
		l.use(namespace).ByName = true
	}
	account := object.ServiceAccounts.ID(e.Object.Namespace, "default")
	if e.Verb == "create" && e.Object.Resource == object.Pods.Key() && needs(account) {
		l.use(account).ByName = true
	}
	if object.IsRoutine(e.Object.Resource) {
		return
	}
	if !reads && e.Verb != "create" && e.Verb != "delete" && needs(e.Object) {
		l.use(e.Object).ByName = true
	}
	if e.Verb == "get" {
		l.readers[e.Object] = append(l.readers[e.Object], e.Program)
	}
	if e.Verb == "watch" {
		add(&l.Watches, scenario.Watches{Program: e.Program, Resource: e.Object.Resource})
	}
	if (reads || e.Verb == "get") && showsPods(e.Object.Resource) {
		add(&l.PodsIn, e.Object.Namespace)
	}
	selector, err := labels.Parse(e.Selector)
	if !reads || err != nil {
		return
	}
	ids := slices.SortedFunc(maps.Keys(made), func(a, b object.ID) int { return cmp.Compare(a.String(), b.String()) })
	ids = slices.DeleteFunc(ids, func(id object.ID) bool {
		// Whoever lists every namespace's default objects has no use for most of them.
		isDefault := e.Object.Name == "" && slices.Contains(l.plan.NamespaceDefaults(id.Namespace), id)
		return !e.Object.Covers(id) || !needs(id) || !selector.Matches(made[id].labels) || isDefault
	})
	for _, id := range ids[:min(len(ids), MaxAlike)] {
		l.readers[id] = append(l.readers[id], e.Program)
		u := l.use(id)
		// A ConfigMap or a Secret is an input even when it comes from an informer's cache.
		isInput := !custom && (id.Resource == object.ConfigMaps.Key() || id.Resource == object.Secrets.Key())
		u.ByName = u.ByName || e.Object.Name != ""
		u.Work = u.Work || l.roles.IsOperator(e.Program) && !isInput
	}
}

func (l *learner) wrote(e trace.Event) {
	write := requestOf(e)
	_, named := l.named[e.Object]
	if !named {
		write.Name = ""
	}
	addWrite(&l.Writes, write)
}

// addWrite keeps at most MaxAlike writes that differ only in their object's name.
func addWrite(writes *[]scenario.Request, write scenario.Request) {
	addUpTo(writes, write, MaxAlike, func(other scenario.Request) bool {
		other.Name = write.Name
		return other == write
	})
}
