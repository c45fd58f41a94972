package store_test

import (
	"context"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("a reset", func() {
	It("undoes each kind of write, as a watch that was open sees it, and leaves the rest alone", func() {
		var last *object.Object
		for _, name := range []string{"untouched", "changed", "deleted", "replaced"} {
			last = putConfigMap(name, "old")
		}
		Expect(subject.Begin(ctx)).To(Succeed())
		putConfigMap("changed", "new")
		deleteConfigMap("deleted")
		deleteConfigMap("replaced")
		putConfigMap("replaced", "old")
		putConfigMap("older", "new")
		newest := put("{apiVersion: v1, kind: ConfigMap, metadata: {name: newer, finalizers: [example.com/never]}}")
		watch := trialtest.Must(subject.Client.For(object.ConfigMaps, "default").Watch(ctx, metav1.ListOptions{ResourceVersion: newest.GetResourceVersion()}))
		defer watch.Stop()

		reset()
		Expect(configMaps()).To(Equal(map[string]string{"untouched": "old", "changed": "old", "deleted": "old", "replaced": "old"}))
		Expect(trialtest.Must(subject.Client.For(object.ConfigMaps, "default").Get(ctx, "replaced", metav1.GetOptions{})).GetUID()).To(Equal(last.GetUID()))
		putConfigMap("end", "new")
		var seen []string
		for event := range watch.ResultChan() {
			name := event.Object.(*object.Object).GetName()
			if name == "end" {
				break
			}
			seen = append(seen, string(event.Type)+" "+name)
		}
		Expect(seen).To(Equal([]string{"DELETED replaced", "DELETED older", "DELETED newer", "MODIFIED changed", "ADDED deleted", "ADDED replaced"}))
	})

	It("leaves the server's own Leases, and no others", func() {
		for _, name := range []string{"apiserver-other", "leader"} {
			put("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: kube-system, name: " + name + "}}")
		}
		reset()
		leases := subject.Client.For(object.Leases, "kube-system")
		Expect(leases.Delete(ctx, "apiserver-other", metav1.DeleteOptions{})).To(Succeed())
		Expect(leases.Delete(ctx, "leader", metav1.DeleteOptions{})).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	It("has admission forget only after a kind that it caches", func() {
		putConfigMap("plain", "new")
		reset()
		Expect(forgotten).To(BeZero())
		put("{apiVersion: v1, kind: LimitRange, metadata: {name: limits}}")
		reset()
		Expect(forgotten).To(Equal(1))
	})

	It("removes what is written during a drain, and fails if the drain does", func() {
		putConfigMap("trial", "new")
		subject.Drain = func(context.Context) error {
			Expect(configMaps()).To(BeEmpty(), "what is drained stops only once its objects are gone")
			putConfigMap("last-words", "new")
			return nil
		}
		reset()
		Expect(configMaps()).To(BeEmpty())
		subject.Drain = func(context.Context) error { return errors.New("a pod runs on") }
		_, err := subject.Reset(ctx, nil)
		Expect(err).To(MatchError("a pod runs on"))
	})

	Describe("of a cluster whose controllers keep running", func() {
		It("leaves what is spared, and says which of those are only changed", func() {
			for _, name := range []string{"spared-changed", "spared-deleted", "spared-replaced", "changed"} {
				putConfigMap(name, "old")
			}
			Expect(subject.Begin(ctx)).To(Succeed())
			deleteConfigMap("spared-deleted")
			deleteConfigMap("spared-replaced")
			for _, name := range []string{"spared-changed", "spared-replaced", "spared-added", "changed", "added"} {
				putConfigMap(name, "new")
			}
			asked := map[string]bool{}
			subject.Spared = func(id object.ID, _ *object.Object, changed bool) bool {
				name, isSpared := strings.CutPrefix(id.Name, "spared-")
				if isSpared {
					asked[name] = changed
				}
				return isSpared
			}
			reset()
			Expect(configMaps()).To(Equal(map[string]string{"spared-changed": "new", "spared-replaced": "new", "spared-added": "new", "changed": "old"}))
			Expect(asked).To(Equal(map[string]bool{"changed": true, "deleted": false, "replaced": false, "added": false}))
		})

		It("frees a Service's node port, though no program wrote the record of those", func() {
			const service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}"
			subject.Spared = func(id object.ID, _ *object.Object, _ bool) bool { return id.Name != "web" }
			put(service)
			reset()
			Expect(object.Items(put(service), "spec", "ports")[0].Object).To(HaveKeyWithValue("nodePort", int64(30007)))
		})
	})

	Describe("with an object that keeps coming back", func() {
		BeforeEach(func() {
			// Forget is called between the passes, so it can play a writer that never loses the race.
			subject.Forget = func(context.Context) error {
				put("{apiVersion: v1, kind: LimitRange, metadata: {name: stubborn}}")
				forgotten++
				return nil
			}
			Expect(subject.Forget(ctx)).To(Succeed())
			// Left there, it would cost the next spec a restart of the server.
			DeferCleanup(subject.Client.Core.LimitRanges("default").Delete, ctx, "stubborn", metav1.DeleteOptions{})
		})

		It("names it if anything may be running", func() {
			subject.Spared = func(object.ID, *object.Object, bool) bool { return false }
			_, err := subject.Reset(ctx, nil)
			Expect(err).To(MatchError(HaveSuffix("something keeps writing the LimitRange stubborn")))
		})

		It("takes it for the server's own from then on if nothing else runs", func() {
			reset()
			forgotten = 0
			reset()
			Expect(forgotten).To(BeZero())
		})
	})

	Describe("with CRDs", func() {
		hasWidgets := ContainElement(HaveField("Kind", "Widget"))
		installed := func() *object.Object {
			return trialtest.Must(subject.Client.For(object.CRDs, "").Get(ctx, "widgets.example.com", metav1.GetOptions{}))
		}

		It("keeps them while they are the same, and never their objects", func() {
			Expect(reset(trialtest.Parse(trialtest.WidgetCRD))).To(hasWidgets)
			first := installed()
			widgets := subject.Client.For(object.DefinedBy(first), "default")
			trialtest.Must(widgets.Create(ctx, trialtest.Parse("{apiVersion: example.com/v1, kind: Widget, metadata: {name: left}}"), metav1.CreateOptions{}))

			Expect(reset(trialtest.Parse(trialtest.WidgetCRD))).To(hasWidgets)
			Expect(installed().GetUID()).To(Equal(first.GetUID()))
			Expect(trialtest.Must(widgets.List(ctx, metav1.ListOptions{ResourceVersion: "0"})).Items).To(BeEmpty())

			Expect(reset(trialtest.Parse(strings.Replace(trialtest.WidgetCRD, "[wd]", "[wdg]", 1)))).To(ContainElement(HaveField("Aliases", ConsistOf("wdg"))))
			Expect(installed().GetUID()).NotTo(Equal(first.GetUID()))

			Expect(reset()).NotTo(hasWidgets)
			served, _, err := subject.Client.Resources(ctx)
			Expect(served, err).NotTo(hasWidgets)
		})

		It("removes and installs only those that differ from the last trial's", func() {
			like := func(replacements ...string) *object.Object {
				return trialtest.Parse(strings.NewReplacer(append(replacements, "Widget", "Gadget", "widget", "gadget", "[wd]", "[gd]")...).Replace(trialtest.WidgetCRD))
			}
			widgets, sibling, stranger := trialtest.Parse(trialtest.WidgetCRD), like(), like("example.com", "example.org")
			groupsOfGadgets := func(resources []object.Resource) (groups []string) {
				for _, r := range resources {
					if r.Kind == "Gadget" {
						groups = append(groups, r.Group)
					}
				}
				return groups
			}
			reset(widgets, sibling, stranger)
			first := installed()
			left := subject.Client.For(object.DefinedBy(sibling), "default")
			trialtest.Must(left.Create(ctx, trialtest.Parse("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: left}}"), metav1.CreateOptions{}))

			resources := reset(widgets)
			Expect(resources).To(hasWidgets)
			Expect(groupsOfGadgets(resources)).To(BeEmpty())
			served, _, err := subject.Client.Resources(ctx)
			Expect(served, err).To(ConsistOf(resources))
			apis := trialtest.Must(subject.Client.For(object.APIServices, "").List(ctx, metav1.ListOptions{})).Items
			isNamed := func(name string) OmegaMatcher {
				return ContainElement(HaveField("Object", HaveKeyWithValue("metadata", HaveKeyWithValue("name", name))))
			}
			Expect(apis).To(And(isNamed("v1.example.com"), Not(isNamed("v1.example.org"))))

			Expect(groupsOfGadgets(reset(widgets, sibling, stranger))).To(ConsistOf("example.com", "example.org"))
			Expect(trialtest.Must(left.List(ctx, metav1.ListOptions{})).Items).To(BeEmpty())
			Expect(installed()).To(Equal(first))
			reset()
		})

		It("says which one the server refuses, each time, and leaves none of them to the next trial", func() {
			bad := trialtest.Parse(strings.Replace(trialtest.WidgetCRD, "widgets.example.com", "misnamed.example.com", 1))
			for range 2 {
				_, err := subject.Reset(ctx, []*object.Object{trialtest.Parse(trialtest.WidgetCRD), bad})
				var refused *cluster.RefusedError
				Expect(errors.As(err, &refused)).To(BeTrue(), "got %v", err)
				Expect(refused.Object).To(BeIdenticalTo(bad))
			}
			reset()
			Expect(trialtest.Must(subject.Client.For(object.CRDs, "").List(ctx, metav1.ListOptions{})).Items).To(BeEmpty())
		})
	})
})
