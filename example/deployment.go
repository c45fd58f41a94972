package main

import (
	appsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	metav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// deployment returns the one that serves a Site.
func deployment(site client.Object, image string) *appsv1.DeploymentApplyConfiguration {
	labels := map[string]string{"site": site.GetName()}
	owner := metav1.OwnerReference().WithAPIVersion("example.com/v1").WithKind("Site").
		WithName(site.GetName()).WithUID(site.GetUID()).WithController(true)
	pod := corev1.PodTemplateSpec().WithLabels(labels).
		WithSpec(corev1.PodSpec().WithContainers(corev1.Container().WithName("web").WithImage(image)))
	return appsv1.Deployment(site.GetName(), site.GetNamespace()).WithOwnerReferences(owner).
		WithSpec(appsv1.DeploymentSpec().WithSelector(metav1.LabelSelector().WithMatchLabels(labels)).WithTemplate(pod))
}
