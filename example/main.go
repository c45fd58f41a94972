// Example is the operator that the manual explores. For each Site it runs a Deployment, whose image it reads from the
// ConfigMap of the same name. It has a race on purpose, which docs/findings.md finds and fixes.
package main

import (
	"context"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	ctrl.SetLogger(klog.NewKlogr())
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = ctrl.NewControllerManagedBy(manager).
		For(newSite()).
		Owns(&appsv1.Deployment{}).
		Complete(&reconciler{manager.GetClient()})
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}

type reconciler struct{ client.Client }

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	site := newSite()
	err := r.Get(ctx, req.NamespacedName, site)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var settings corev1.ConfigMap
	err = r.Get(ctx, req.NamespacedName, &settings)
	if err != nil {
		klog.ErrorS(err, "cannot read the settings")
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, r.Apply(ctx, deployment(site, settings.Data["image"]), client.FieldOwner("sites"), client.ForceOwnership)
}

func newSite() *unstructured.Unstructured {
	site := &unstructured.Unstructured{}
	site.SetAPIVersion("example.com/v1")
	site.SetKind("Site")
	return site
}
