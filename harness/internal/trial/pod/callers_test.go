package pod_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

// requestsOf returns who has asked for a ConfigMap of that name, as "program in pod".
func requestsOf(t *trialtest.Trial, name string) func() []string {
	return func() (senders []string) {
		for _, request := range t.Events(trace.Request) {
			if request.Object.Name == name && !slices.Contains(senders, request.Program+" in "+request.Pod) {
				senders = append(senders, request.Program+" in "+request.Pod)
			}
		}
		return senders
	}
}

var _ = Describe("a pod that calls the API server", func() {
	It("is known by its token, its container by its port, and without a bound token by its address", func() {
		if container.Available() != nil {
			Skip(container.Available().Error())
		}
		t := trialtest.Start(`images: {shell: host}
setup:
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Mi}}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: lender}
    spec:
      volumes: [{name: v, persistentVolumeClaim: {claimName: shared}}]
      containers:
        - name: first
          image: shell
          volumeMounts: [{name: v, mountPath: /v}]
          command: [sh, -c, 'cp /var/run/secrets/kubernetes.io/serviceaccount/token /v/new; mv /v/new /v/token; kubectl get --raw /api/v1/namespaces/default/configmaps/own; sleep 600']
        - {name: second, image: shell, command: [sh, -c, 'kubectl get --raw /api/v1/namespaces/default/configmaps/beside; sleep 600']}
  - apiVersion: v1
    kind: Pod
    metadata: {name: borrower}
    spec:
      automountServiceAccountToken: false
      volumes: [{name: v, persistentVolumeClaim: {claimName: shared}}]
      containers:
        - name: c
          image: shell
          volumeMounts: [{name: v, mountPath: /v}]
          command:
            - sh
            - -c
            - |
              ask() { kubectl --server https://$KUBERNETES_SERVICE_HOST --insecure-skip-tls-verify --token $1 get --raw /api/v1/namespaces/default/configmaps/$2; }
              ask not-bound unbound
              until test -e /v/token; do sleep 0.05; done
              read token < /v/token; ask $token borrowed
              sleep 600`)
		Eventually(requestsOf(t, "own")).Should(ConsistOf("lender/first in lender"))
		Eventually(requestsOf(t, "beside")).Should(ConsistOf("lender/second in lender"))
		Eventually(requestsOf(t, "unbound")).Should(ConsistOf("borrower in borrower"))
		Eventually(requestsOf(t, "borrowed")).Should(ConsistOf("lender/first in lender"))
	})
})
