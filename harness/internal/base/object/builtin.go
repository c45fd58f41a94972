package object

import (
	"slices"
	"strings"
	"sync"
)

// builtinTable lets names be checked before any server runs. Each line is a group and its kinds, each with its short
// names; a star marks a cluster-scoped kind. A test compares it with a real server's discovery.
const builtinTable = `
core Binding *ComponentStatus,cs ConfigMap,cm Endpoints,ep Event,ev LimitRange,limits *Namespace,ns *Node,no
core PersistentVolumeClaim,pvc *PersistentVolume,pv Pod,po PodTemplate ReplicationController,rc ResourceQuota,quota
core Secret ServiceAccount,sa Service,svc
admissionregistration.k8s.io *MutatingWebhookConfiguration *ValidatingWebhookConfiguration
admissionregistration.k8s.io *ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding
apiextensions.k8s.io *CustomResourceDefinition,crd,crds
apiregistration.k8s.io *APIService
apps ControllerRevision DaemonSet,ds Deployment,deploy ReplicaSet,rs StatefulSet,sts
authentication.k8s.io *SelfSubjectReview *TokenReview
authorization.k8s.io LocalSubjectAccessReview *SelfSubjectAccessReview *SelfSubjectRulesReview *SubjectAccessReview
autoscaling HorizontalPodAutoscaler,hpa
batch CronJob,cj Job
certificates.k8s.io *CertificateSigningRequest,csr
coordination.k8s.io Lease
discovery.k8s.io EndpointSlice
events.k8s.io Event,ev
flowcontrol.apiserver.k8s.io *FlowSchema *PriorityLevelConfiguration
networking.k8s.io *IngressClass Ingress,ing *IPAddress,ip NetworkPolicy,netpol *ServiceCIDR
node.k8s.io *RuntimeClass
policy PodDisruptionBudget,pdb
rbac.authorization.k8s.io *ClusterRoleBinding *ClusterRole RoleBinding Role
resource.k8s.io *DeviceClass ResourceClaim ResourceClaimTemplate *ResourceSlice
scheduling.k8s.io *PriorityClass,pc
storage.k8s.io *CSIDriver *CSINode CSIStorageCapacity *StorageClass,sc *VolumeAttachment *VolumeAttributesClass,vac
`

// Builtin returns the resources of the default version of Kubernetes.
var Builtin = sync.OnceValue(func() []Resource {
	var resources []Resource
	for line := range strings.Lines(strings.TrimSpace(builtinTable)) {
		words := strings.Fields(line)
		for _, word := range words[1:] {
			word, clusterScoped := strings.CutPrefix(word, "*")
			names := strings.Split(word, ",")
			r := Resource{Group: words[0], Version: "v1", Kind: names[0], Plural: plural(names[0]), Aliases: slices.Clip(names[1:]), Namespaced: !clusterScoped}
			if r.Group == "core" {
				r.Group = ""
			}
			resources = append(resources, r)
		}
	}
	return resources
})

// IsBuiltin reports whether the resource with that key is Kubernetes' own.
func IsBuiltin(key string) bool {
	return slices.ContainsFunc(Builtin(), func(r Resource) bool { return r.Key() == key })
}

func plural(kind string) string {
	word := strings.ToLower(kind)
	switch {
	case word == "endpoints":
		return word
	case strings.HasSuffix(word, "s"):
		return word + "es"
	case strings.HasSuffix(word, "y"):
		return strings.TrimSuffix(word, "y") + "ies"
	default:
		return word + "s"
	}
}
