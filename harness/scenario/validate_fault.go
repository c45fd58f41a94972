package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
)

var unservedAPI = regexp.MustCompile(`^(crd/[a-z0-9-]+(\.[a-z0-9-]+)+|[a-z0-9-]+(\.[a-z0-9-]+)+/[a-z][a-z0-9-]*)$`)

func (v *validator) fault(at string, fault Fault) {
	set, all := fault.keys()
	keys := map[string]bool{}
	for _, kind := range all {
		keys[kind] = slices.ContainsFunc(set, func(key faultKey) bool { return key.kind == kind })
	}
	if !v.exactlyOne(at, "a fault", keys) {
		return
	}
	v.onlyWith(at, "reorder", keys["reorder"], map[string]bool{"ordered": fault.Ordered, "gap": fault.Gap != nil})
	v.onlyWith(at, "rotate", keys["rotate"], map[string]bool{"ca": fault.CA})
	v.onlyWith(at, "reject", keys["reject"], map[string]bool{"code": fault.Code != 0, "message": fault.Message != ""})
	v.onlyWith(at, "reject or lose", keys["reject"] || keys["lose"], map[string]bool{"times": !fault.Times.IsZero()})
	v.onlyWith(at, "delay", keys["delay"], map[string]bool{"by": fault.By != nil})
	v.onlyWith(at, "kill", keys["kill"], map[string]bool{"signal": fault.Signal != ""})
	v.objectFault(at, fault)
	v.requestFault(at, fault)
	v.programFault(at, fault)
	v.trigger(at+".from", fault.From, false)
	v.trigger(at+".until", fault.Until, true)
	v.regexp(at+".mentions", fault.Mentions)
	if fault.Until != nil && !fault.Until.Missed.IsZero() && slices.Contains([]string{"rotate", "kill", "pause", "do", "kubeconfig"}, fault.Kind()) {
		v.fail(at+".until.missed", "%s is carried out, not missed; use another trigger, such as after", fault.Kind())
	}
	if fault.Name != "" && (fault.From != nil && fault.From.Ended == fault.Name || fault.Until != nil && fault.Until.Ended == fault.Name) {
		v.fail(at, "the fault waits for its own end")
	}
}

func (v *validator) objectFault(at string, fault Fault) {
	for key, target := range map[string]*Target{".late": fault.Late, ".unready": fault.Unready} {
		switch {
		case target == nil:
		case target.Object != "":
			v.object(at+key, target.Object)
		default:
			v.objects(at+key, target.Objects, target.Selector)
		}
	}
	if fault.Unready != nil {
		if resource, _, _ := strings.Cut(fault.Unready.Object+fault.Unready.Objects, "/"); !object.Pods.Spelled(resource) {
			v.fail(at+".unready", "only pods can be unready; select the pods of a %s by their labels", resource)
		} else if v.Cluster.Kubelet != nil && !*v.Cluster.Kubelet {
			v.fail(at+".unready", "with cluster.kubelet off no pod ever turns Ready")
		}
	}
	for i, name := range fault.Reorder {
		v.object(index(at+".reorder", i), name)
		if slices.Index(fault.Reorder, name) < i {
			v.fail(index(at+".reorder", i), "%s is listed twice", name)
		}
	}
	if fault.Unserved != "" && !unservedAPI.MatchString(fault.Unserved) {
		v.fail(at+".unserved", "want GROUP/VERSION like metrics.k8s.io/v1beta1, or crd/NAME like crd/widgets.example.com; found %q", fault.Unserved)
	}
	if fault.Rotate != "" {
		v.namespaced(at+".rotate", "secrets", fault.Rotate)
	}
	for i, step := range fault.Do {
		if step.IsGate() {
			v.fail(index(at+".do", i)+".run", "do takes apply, patch, delete and wait; a gate belongs in steps")
		}
		v.step(index(at+".do", i), step)
	}
}

func (v *validator) requestFault(at string, fault Fault) {
	for _, request := range []*Request{fault.Reject, fault.Hold, fault.Delay, fault.Lose} {
		v.request(at+"."+fault.Kind(), request)
	}
	for _, watches := range []*Watches{fault.Stale, fault.Expire} {
		if watches != nil {
			v.request(at+"."+fault.Kind(), &Request{Program: watches.Program, Resource: watches.Resource})
			if watches.Resource == "" {
				v.fail(at+"."+fault.Kind(), "it needs resource, to say which watches")
			}
		}
	}
	if fault.Code != 0 && (fault.Code < 400 || fault.Code > 599) {
		v.fail(at+".code", "%d is not an error; use a status from 400 to 599", fault.Code)
	}
	if fault.Delay != nil && fault.By == nil {
		v.fail(at, "delay needs by, how long each request waits")
	}
}

func (v *validator) programFault(at string, fault Fault) {
	if program := fault.Outage + fault.Kill + fault.Pause; program != "" {
		v.oneOf(at+"."+fault.Kind(), "program", program, v.programs)
	}
	if fault.Signal != "" {
		v.oneOf(at+".signal", "signal", strings.TrimPrefix(fault.Signal, "SIG"), []string{"KILL", "TERM", "INT", "HUP", "QUIT"})
	}
	if k := fault.Kubeconfig; k != nil {
		own := slices.DeleteFunc(slices.Clone(v.programs), func(name string) bool { return name == ControllerManager })
		v.oneOf(at+".kubeconfig.program", "operator or gate", k.Program, own)
		inCluster := slices.ContainsFunc(v.Operators, func(o Operator) bool { return o.Name == k.Program && o.InCluster }) ||
			slices.ContainsFunc(v.Steps, func(s Step) bool { return s.Name == k.Program && s.InCluster })
		if inCluster {
			v.fail(at+".kubeconfig", "%s has inCluster, so it could do without its kubeconfig", k.Program)
		}
		v.oneOf(at+".kubeconfig.broken", "way to break it called", k.Broken, []string{"missing", "malformed-ca", "wrong-ca", "unauthorized"})
	}
}
