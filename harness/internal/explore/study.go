package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

// Of many objects of one resource that are used alike, or many writes of one kind, a few stand for all.
const maxAlike = 5

// use is how the programs depend on an object.
type use struct {
	id object.ID
	// byName says that a program asked for it, or mounts it. Otherwise it was only in a list.
	byName bool
	// gatesStart says that a program cannot start without it, and so cannot say that it is missing.
	gatesStart bool
	// work says that it is, or holds, what an operator works on. Without it the operator has nothing to do or to explain.
	work bool
}

// learned is what the programs depend on, each in the order in which they first did.
type learned struct {
	plan     *plan.Plan
	objects  []*use
	crds     []string
	apis     []string
	webhooks []string
	// certificates are Secrets, and podsIn the namespaces whose pods a program waits for.
	certificates, podsIn []string
	writes               []scenario.Request
	watches              []scenario.Watches
	// discovers says that a program reads discovery, and so may trip over any API.
	discovers bool
	// sources are the objects read last before a despiteFaults check came true, which that check cannot do without.
	sources []object.ID
	// readyAfter is how long the operators took to be ready, and took how long a clean run was.
	readyAfter, took time.Duration
}

func add[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func study(p *plan.Plan, manifests manifest.Set, runs []*run.Done) *learned {
	l := &learned{plan: p}
	l.studyPlan(manifests)
	// Only what is there in every run can be named in a plan.
	everywhere := map[object.ID]int{}
	for _, run := range runs {
		for id := range creations(run.Events) {
			everywhere[id]++
		}
	}
	for _, run := range runs {
		made := creations(run.Events)
		maps.DeleteFunc(made, func(id object.ID, _ creation) bool { return everywhere[id] < len(runs) })
		l.studyTrace(run.Events, made, manifests)
	}
	for item := range manifests.All() {
		for _, hook := range manifest.References(item.Object) {
			// One that only the scenario's own steps call holds up no program.
			called := slices.Contains(l.crds, hook.Name) || slices.ContainsFunc(l.writes, func(write scenario.Request) bool { return hook.Sees(write.Resource) })
			if called && hook.Service.Name != "" {
				add(&l.webhooks, item.GetName())
			}
		}
	}
	for _, u := range l.objects {
		u.work = u.work || slices.ContainsFunc(l.objects, func(inner *use) bool { return inner.work && u.id == object.Namespaces.ID("", inner.id.Namespace) })
	}
	return l
}

// creation is an object that came to be during a trial.
type creation struct {
	by     string
	labels labels.Set
}

func creations(events []trace.Event) map[object.ID]creation {
	made, creators := map[object.ID]creation{}, map[object.ID]string{}
	for _, e := range events {
		if e.Type == trace.Commit && e.Code == 201 && e.Subresource == "" {
			creators[e.Object] = e.Program
		}
	}
	for _, e := range events {
		if e.Type == trace.Change && e.Verb == "create" && e.Object.Namespace != cluster.SystemNamespace && !endstate.IsRoutine(e.Object.Resource) {
			made[e.Object] = creation{creators[e.Object], e.Labels}
		}
	}
	return made
}

func (l *learned) use(id object.ID) *use {
	i := slices.IndexFunc(l.objects, func(u *use) bool { return u.id == id })
	if i < 0 {
		i, l.objects = len(l.objects), append(l.objects, &use{id: id})
	}
	return l.objects[i]
}

func (l *learned) studyPlan(manifests manifest.Set) {
	certificates := map[object.ID]bool{}
	for item := range manifests.All() {
		if _, has := object.Files(item.Object)["tls.crt"]; has {
			certificates[object.Secrets.ID(cmp.Or(item.GetNamespace(), "default"), item.GetName())] = true
		}
		if item.GetKind() == object.APIServices.Kind && len(manifest.References(item.Object)) > 0 {
			add(&l.apis, object.Text(item.Object, "spec", "group")+"/"+object.Text(item.Object, "spec", "version"))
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
			if mount.Optional || l.plan.IsOperator(name) {
				u := l.use(id)
				u.byName, u.gatesStart = true, u.gatesStart || !mount.Optional
			}
			if certificates[id] && l.plan.IsOperator(name) {
				add(&l.certificates, id.Namespace+"/"+id.Name)
			}
		}
	})
}

func (l *learned) studyTrace(events []trace.Event, made map[object.ID]creation, manifests manifest.Set) {
	custom := map[string]bool{}
	for item := range manifests.All() {
		custom[item.GetName()] = custom[item.GetName()] || item.GetKind() == object.CRDs.Kind
	}
	for id := range made {
		custom[id.Name] = custom[id.Name] || id.Resource == object.CRDs.Key()
	}
	var lastRead object.ID
	var began time.Duration
	for _, e := range events {
		switch {
		case e.Type == trace.Ready:
			began = e.At
		case e.Type == trace.End:
			l.took = max(l.took, e.At-began)
		case e.Type == trace.StepsBegin:
			l.readyAfter = max(l.readyAfter, e.At-began)
		case e.Type == trace.Check && !e.Failed && strings.HasPrefix(e.Check, "expect"):
			add(&l.sources, lastRead)
		case e.Program == scenario.ControllerManager && !l.plan.Counts(e.Program, ""):
		case e.Type == trace.Commit && !endstate.IsRoutine(e.Object.Resource):
			l.wrote(e, made)
		case e.Type == trace.Response && e.Object.Resource == "":
			l.discovers = l.discovers || strings.HasPrefix(e.Path, "/apis")
		case e.Succeeded():
			if custom[e.Object.Resource] {
				add(&l.crds, e.Object.Resource)
			}
			if l.touched(e, made, custom[e.Object.Resource]); e.Verb == "get" {
				lastRead = e.Object
			}
		}
	}
}

// touched notes what a successful request needed, other than what the program made itself.
func (l *learned) touched(e trace.Event, made map[object.ID]creation, custom bool) {
	needs := func(id object.ID) bool {
		c, exists := made[id]
		return exists && c.by != e.Program
	}
	reads := e.Verb == "list" || e.Verb == "watch"
	if namespace := object.Namespaces.ID("", e.Object.Namespace); needs(namespace) {
		l.use(namespace).byName = true
	}
	if account := object.ServiceAccounts.ID(e.Object.Namespace, "default"); e.Verb == "create" && e.Object.Resource == object.Pods.Key() && needs(account) {
		l.use(account).byName = true
	}
	if endstate.IsRoutine(e.Object.Resource) {
		return
	}
	if !reads && e.Verb != "create" && e.Verb != "delete" && needs(e.Object) {
		l.use(e.Object).byName = true
	}
	if e.Verb == "watch" {
		add(&l.watches, scenario.Watches{Program: e.Program, Resource: e.Object.Resource})
	}
	if (reads || e.Verb == "get") && slices.Contains([]string{"pods", "deployments.apps", "statefulsets.apps", "daemonsets.apps"}, e.Object.Resource) {
		add(&l.podsIn, e.Object.Namespace)
	}
	selector, err := labels.Parse(e.Selector)
	if !reads || err != nil {
		return
	}
	ids := slices.SortedFunc(maps.Keys(made), func(a, b object.ID) int { return cmp.Compare(a.String(), b.String()) })
	ids = slices.DeleteFunc(ids, func(id object.ID) bool {
		// Whoever lists every namespace's furniture has no use for most of it.
		furniture := e.Object.Name == "" && slices.Contains(l.plan.Furniture(id.Namespace), id)
		return !e.Object.Covers(id) || !needs(id) || !selector.Matches(made[id].labels) || furniture
	})
	for _, id := range ids[:min(len(ids), maxAlike)] {
		u := l.use(id)
		// A ConfigMap or a Secret is an input even when it comes from an informer's cache.
		isInput := !custom && (id.Resource == object.ConfigMaps.Key() || id.Resource == object.Secrets.Key())
		u.byName, u.work = u.byName || e.Object.Name != "", u.work || l.plan.IsOperator(e.Program) && !isInput
	}
}

func (l *learned) wrote(e trace.Event, made map[object.ID]creation) {
	write := scenario.Request{Program: e.Program, Verb: e.Verb, Resource: e.Object.Resource, Subresource: e.Subresource, Namespace: e.Object.Namespace}
	alike := 0
	for _, other := range l.writes {
		if other.Name = ""; other == write {
			alike++
		}
	}
	if _, named := made[e.Object]; named {
		write.Name = e.Object.Name
	}
	if alike < maxAlike {
		add(&l.writes, write)
	}
}

// describe lists the dependencies for people.
func (l *learned) describe() []string {
	var all []string
	for _, u := range l.objects {
		all = append(all, u.id.String())
	}
	for _, kind := range []struct {
		label string
		names []string
	}{{"CRD", l.crds}, {"API", l.apis}, {"webhook", l.webhooks}, {"certificate", l.certificates}} {
		for _, name := range kind.names {
			all = append(all, kind.label+" "+name)
		}
	}
	for _, write := range l.writes {
		all = append(all, write.String())
	}
	for _, watch := range l.watches {
		all = append(all, fmt.Sprint(&watch))
	}
	return all
}
