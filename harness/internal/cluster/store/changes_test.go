package store_test

import (
	"context"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("following", func() {
	var changes chan object.Change
	follow := func(ctx context.Context) (stop func()) {
		changes = make(chan object.Change, 10_000)
		stop = trialtest.Must(subject.Follow(ctx, func(change object.Change) { changes <- change }))
		DeferCleanup(stop)
		return stop
	}
	// state returns the ConfigMaps that Follow has passed on by the time that it returns.
	state := func() (all []*object.Object) {
		follow(ctx)()
		close(changes)
		for change := range changes {
			if change.Object != nil && change.Object.GetKind() == "ConfigMap" && change.Object.GetNamespace() == "default" {
				all = append(all, change.Object)
			}
		}
		return all
	}

	It("begins with each object as the server gives it, whether that is as at the checkpoint, changed or put back", func() {
		asServed := func() []*object.Object {
			return []*object.Object{trialtest.Must(subject.Client.For(object.ConfigMaps, "default").Get(ctx, "settings", metav1.GetOptions{}))}
		}
		putConfigMap("settings", "old")
		Expect(subject.Begin(ctx)).To(Succeed())
		first, firstServed := state(), asServed()
		Expect(first).To(Equal(firstServed))
		putConfigMap("settings", "new")
		Expect(state()).To(Equal(asServed()))
		reset()
		Expect(state()).To(Equal(asServed()))
		Expect(first).To(Equal(firstServed), "an earlier trial may still hold these")
	})

	It("gives every revision in order, across kinds, even once the context of the call has ended", func() {
		call, cancel := context.WithCancel(ctx)
		follow(call)
		cancel()
		putConfigMap("mine", "one")
		put("{apiVersion: v1, kind: Secret, metadata: {name: mine}}")
		trialtest.Must(subject.Etcd.Put(ctx, "/elsewhere", `{"apiVersion": "v1", "kind": "Decoy", "metadata": {"name": "mine"}}`))
		putConfigMap("mine", "two")
		deleteConfigMap("mine")
		last := trialtest.Must(strconv.ParseInt(putConfigMap("end", "x").GetResourceVersion(), 10, 64))

		var seen []string
		var change object.Change
		Expect(changes).To(Receive(&change))
		for change.Revision < last {
			before := change.Revision
			Eventually(changes).WithPolling(0).Should(Receive(&change))
			Expect(change.Revision).To(BeElementOf(before, before+1))
			if change.Object != nil && change.Object.GetName() == "mine" {
				seen = append(seen, fmt.Sprint(change.Object.GetKind(), " ", object.Text(change.Object, "data", "value"), " ", change.Deleted))
			}
		}
		Expect(seen).To(Equal([]string{"ConfigMap one false", "Secret  false", "ConfigMap two false", "ConfigMap two true"}))
	})

	It("reports a watch that ends by itself, and not one that was stopped", func() {
		failures := make(chan error, 2)
		subject.Fail = func(err error) { failures <- err }
		follow(ctx)()
		Expect(failures).To(BeEmpty())
		follow(ctx)
		_ = subject.Etcd.Close()
		Eventually(failures).Should(Receive(MatchError("the watch of etcd ended by itself")))
	})
})
