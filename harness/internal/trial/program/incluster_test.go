package program_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("a program with inCluster", func() {
	It("has a pod's files, gets new ones from faults, and has them again after a restart", func() {
		if container.CanMount() != nil {
			Skip(container.CanMount().Error())
		}
		t := trialtest.Start(`setup:
  - {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {name: mounted}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
faults:
  - {rotateToken: app, from: {log: ^has}, until: END}
  - {rotateCA: cluster, from: {log: ^a new token}, until: END}
operators:
  - name: app
    inCluster: true
    serviceAccount: default/app
    mounts: [{secret: default/key, at: /etc/tardy-test/key}]
    run: |
      files=/var/run/secrets/kubernetes.io/serviceaccount
      token=$(cat $files/token) ca=$(cat $files/ca.crt)
      test -e ran && echo again with $(ls /etc/tardy-test/key) && exec sleep 600
      touch ran
      echo has $(ls /etc/tardy-test/key) as $(env -u KUBECONFIG HOME=/none kubectl auth whoami -o 'jsonpath={.status.userInfo.username}') in $(cat $files/namespace)
      while test "$token" = "$(cat $files/token)"; do sleep 0.05; done
      echo a new token
      while test "$ca" = "$(cat $files/ca.crt)"; do sleep 0.05; done
      exit 3`)
		Eventually(func() []trace.Event { return t.Events(trace.Log) }).Should(HaveExactElements(
			HaveField("Message", "has name as system:serviceaccount:default:app in default"), HaveField("Message", "a new token"), HaveField("Message", "again with name")))
		Expect(t.Events(trace.Exit)).To(ContainElement(And(HaveField("Program", "app"), HaveField("Code", 3))))
		Expect(t.Events(trace.Mount)).To(BeEmpty(), "new credentials are an excuse of their own")
		Expect(filepath.Join(t.Dir, "ran")).To(BeAnExistingFile())
		Expect("/etc/tardy-test").NotTo(BeAnExistingFile())
	})
})
