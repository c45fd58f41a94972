spec: {containers: [{name: kube-controller-manager, livenessProbe: null, readinessProbe: null, startupProbe: null}]}
