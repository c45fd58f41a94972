package pod

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// The variables by which clients in a pod find the API server. A container's own come before the kubelet's.
const (
	hostVariable = "KUBERNETES_SERVICE_HOST"
	portVariable = "KUBERNETES_SERVICE_PORT"
)

// isAdmitted reports whether the pod has been pointed at the pods' listener, which the cluster's own pods are not.
func isAdmitted(w *world.World, spec *corev1.PodSpec) bool {
	return w.Access.Nodes != nil && len(spec.Containers) > 0 &&
		slices.Contains(spec.Containers[0].Env, corev1.EnvVar{Name: hostVariable, Value: w.Access.Nodes.Host()})
}

// admission is the webhook through which each pod goes, whoever creates it.
type admission struct {
	*RealNodes
	// ownControllers holds the controllers of the pods that were there before the trial, which are the cluster's own.
	ownControllers map[types.UID]bool
}

func (n *RealNodes) startAdmission(ctx context.Context) error {
	a := &admission{RealNodes: n, ownControllers: map[types.UID]bool{}}
	for _, pod := range n.world.Mirror.List(object.Pods.ID("", "")) {
		for _, owner := range pod.GetOwnerReferences() {
			a.ownControllers[owner.UID] = true
		}
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort(n.world.Access.Nodes.Host(), "0"))
	if err != nil {
		return fmt.Errorf("listening for the admission of pods: %w", err)
	}
	ca, certificate := n.world.Cluster.Certificates()
	server := &http.Server{
		Handler: a, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	context.AfterFunc(n.world.Context(), func() { _ = server.Close() })
	_, err = n.world.Client.Admission.MutatingWebhookConfigurations().Create(ctx, ruleFor("https://"+listener.Addr().String(), ca), metav1.CreateOptions{})
	if err == nil {
		err = n.world.Client.Barrier(ctx, map[string]bool{object.MutatingWebhooks.Kind: true})
	}
	if err == nil {
		err = a.try(ctx)
	}
	if err != nil {
		return fmt.Errorf("adding the admission rule for pods, for which a firewall has to let the nodes reach this machine: %w", err)
	}
	return nil
}

// try has the server call the webhook, by creating a PodTemplate in a dry run. If the server could not reach it, the
// programs would be blamed for their missing pods.
func (a *admission) try(ctx context.Context) error {
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: cluster.PodRule, Labels: map[string]string{object.SentinelLabel: cluster.PodRule}}}
	template.Template.Spec.Containers = []corev1.Container{{Name: "none", Image: "none"}}
	_, err := a.world.Client.Core.PodTemplates(cluster.SystemNamespace).Create(ctx, template, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// ruleFor also covers updates, since a manifest that is applied again would undo changes that may not be undone.
func ruleFor(url string, ca []byte) *registrationv1.MutatingWebhookConfiguration {
	hook := func(resource string) registrationv1.MutatingWebhook {
		return registrationv1.MutatingWebhook{
			Name: resource + ".tardy.invalid", ClientConfig: registrationv1.WebhookClientConfig{URL: &url, CABundle: ca},
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
			ReinvocationPolicy: new(registrationv1.IfNeededReinvocationPolicy), // for the containers that other webhooks add
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}},
		}
	}
	pods, trying := hook("pods"), hook("podtemplates")
	pods.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{cluster.StorageNamespace},
	}}}
	trying.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{object.SentinelLabel: cluster.PodRule}}
	return &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: cluster.PodRule}, Webhooks: []registrationv1.MutatingWebhook{pods, trying}}
}

func (a *admission) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	err := json.NewDecoder(request.Body).Decode(&review)
	if err != nil || review.Request == nil {
		http.Error(response, "this is no AdmissionReview", http.StatusBadRequest)
		return
	}
	answer := &admissionv1.AdmissionResponse{UID: review.Request.UID}
	answer.Patch, err = a.patchFor(review.Request)
	answer.Allowed = err == nil
	if answer.Patch != nil {
		answer.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	if err != nil {
		answer.Result = &metav1.Status{Message: err.Error()}
		if !a.Forgives || !input.IsError(err) {
			a.world.Abort(err)
		}
	}
	response.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(response).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: answer}) // the server reports a broken reply
}

// patchFor compares two encodings of its own, so that it leaves alone the fields of a newer server.
func (a *admission) patchFor(request *admissionv1.AdmissionRequest) ([]byte, error) {
	var pod, old corev1.Pod
	isNew := request.Operation == admissionv1.Create
	err := json.Unmarshal(request.Object.Raw, &pod)
	if err == nil && !isNew {
		err = json.Unmarshal(request.OldObject.Raw, &old)
	}
	isClusters := slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return a.ownControllers[owner.UID] })
	if err != nil || isClusters || len(pod.Spec.Containers) == 0 || !isNew && !isAdmitted(a.world, &old.Spec) {
		return nil, err
	}
	before, beforeErr := json.Marshal(&pod)
	err = cmp.Or(images.AdaptToRealNodes(a.world.Plan, &pod.Spec), a.pointAtListener(&pod.Spec))
	if isNew {
		a.addGates(&pod.Spec)
	}
	after, afterErr := json.Marshal(&pod)
	operations, diffErr := jsonpatch.CreatePatch(before, after)
	err = cmp.Or(err, errors.Join(beforeErr, afterErr, diffErr))
	if err != nil || len(operations) == 0 {
		return nil, err
	}
	return json.Marshal(operations)
}

func (a *admission) pointAtListener(spec *corev1.PodSpec) error {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			address, err := a.pods.callers.addressFor(c.Name, c == &spec.Containers[0])
			if err != nil {
				return err
			}
			host, port, _ := net.SplitHostPort(address)
			own := slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == hostVariable || v.Name == portVariable })
			c.Env = append([]corev1.EnvVar{{Name: hostVariable, Value: host}, {Name: portVariable, Value: port}}, own...)
		}
	}
	return nil
}
