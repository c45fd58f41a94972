package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
)

var unservedAPI = regexp.MustCompile(`^(crd/[a-z0-9-]+(\.[a-z0-9-]+)+|[a-z0-9-]+(\.[a-z0-9-]+)+/[a-z][a-z0-9-]*)$`)

var replica = regexp.MustCompile(`^(leader|[0-9]{1,4})$`)

var podStage = regexp.MustCompile(`^(unscheduled|pulling|init/[a-z0-9]([a-z0-9-]*[a-z0-9])?)$`)

func (v *validator) fault(at string, fault Fault) {
	kinds := map[string]bool{}
	for _, traits := range faultkind.All() {
		kinds[traits.Name] = fault.has(traits.Name)
	}
	if !v.exactlyOne(at, "a fault", kinds) {
		return
	}
	traits := faultkind.Of(fault.Kind())
	taking := faultkind.Taking()
	for _, option := range slices.Sorted(maps.Keys(taking)) {
		v.onlyWith(at, strings.Join(taking[option], " or "), slices.Contains(traits.Options, option), map[string]bool{option: fault.has(option)})
	}
	v.faultTarget(at+"."+traits.Name, fault)
	v.faultOptions(at, fault)
	for _, ref := range fault.Refs() {
		for i, step := range v.Steps {
			if ref.To == faultkind.Program && step.IsTest() && step.nameAt(i) == *ref.Text {
				v.fail(at+"."+ref.Path, "%s is a test, which gets no faults of its own; name an operator, or make it a gate with run", *ref.Text)
			}
		}
	}
	fault.EachTrigger(func(key string, trigger *Trigger) {
		v.trigger(at+"."+key, trigger, key == "until")
		if fault.Name != "" && trigger.Ended == fault.Name {
			v.fail(at, "the fault waits for its own end")
		}
	})
	v.regexp(at+".mentions", fault.Mentions)
	if fault.Until != nil && !fault.Until.Missed.IsZero() && !traits.Missed {
		v.fail(at+".until.missed", "%s is carried out, not missed; use another trigger, such as after", traits.Name)
	}
}

// faultTarget checks the value of the key that says what the fault is, by its type.
func (v *validator) faultTarget(at string, fault Fault) {
	switch target := fault.field(fault.Kind()).Interface().(type) {
	case string:
		if fault.Kill != faultkind.APIServer {
			v.faultName(at, faultkind.Of(fault.Kind()).Names, target)
		}
	case []string:
		for i, name := range target {
			v.object(index(at, i), name)
			if slices.Index(target, name) < i {
				v.fail(index(at, i), "%s is listed twice", name)
			}
		}
	case *Target:
		if target.Object != "" {
			v.object(at, target.Object)
		} else {
			v.objects(at, target.Objects, target.Selector)
		}
	case *Request:
		v.request(at, target)
	case *Watches:
		v.request(at, &Request{Program: target.Program, Resource: target.Resource})
		v.watches(at, target, fault.Stale != nil)
	case *Kubeconfig:
		v.kubeconfig(at, target)
	case []Step:
		for i, step := range target {
			if step.IsGate() {
				v.fail(index(at, i)+".run", "do takes apply, patch, delete and wait; a gate belongs in steps")
			}
			v.step(index(at, i), step)
		}
	}
}

func (v *validator) watches(at string, w *Watches, mayBeMount bool) {
	switch {
	case w.Mount == "" && w.Resource == "":
		v.fail(at, "it needs resource, to say which watches")
	case w.Mount == "":
	case !mayBeMount || w.Resource != "":
		v.fail(at+".mount", "only stale takes a mount, in place of resource")
	case (faultkind.Ref{To: faultkind.Mount, Text: &w.Mount}).ID().Name == "":
		v.fail(at+".mount", "want secrets/NAMESPACE/NAME or configmaps/NAMESPACE/NAME; found %q", w.Mount)
	}
}

func (v *validator) faultName(at string, referent faultkind.Referent, name string) {
	switch referent {
	case faultkind.Program:
		v.namedProgram(at, name)
	case faultkind.Object:
		v.object(at, name)
	case faultkind.Secret:
		v.namespaced(at, "secrets", name)
	case faultkind.Service:
		v.namespaced(at, "services", name)
	case faultkind.API:
		if !unservedAPI.MatchString(name) {
			v.fail(at, "want GROUP/VERSION like metrics.k8s.io/v1beta1, or crd/NAME like crd/widgets.example.com; found %q", name)
		}
	default:
	}
}

func (v *validator) kubeconfig(at string, k *Kubeconfig) {
	var own []string
	add := func(name string, program Program) {
		own = append(own, name)
		if name == k.Program && program.InCluster {
			v.fail(at, "%s has inCluster, so it could do without its kubeconfig", name)
		}
	}
	for _, operator := range v.Operators {
		add(operator.Name, operator.Program)
	}
	for i, step := range v.Steps {
		if step.IsGate() {
			add(step.nameAt(i), step.Program)
		}
	}
	v.oneOf(at+".program", "operator or gate", k.Program, own)
	v.oneOf(at+".broken", "way to break it called", k.Broken, []string{"missing", "malformed-ca", "wrong-ca", "unauthorized"})
}

// faultOptions has the checks that only one kind of fault needs.
func (v *validator) faultOptions(at string, fault Fault) {
	if fault.Unready != nil {
		resource, _, _ := strings.Cut(fault.Unready.Object+fault.Unready.Objects, "/")
		if !object.Pods.Spelled(resource) {
			v.fail(at+".unready", "only pods can be unready; select the pods of a %s by their labels", resource)
		} else if v.Cluster.Kubelet != nil && !*v.Cluster.Kubelet {
			v.fail(at+".unready", "with cluster.kubelet off no pod ever turns Ready")
		}
	}
	if fault.At != "" && !podStage.MatchString(fault.At) {
		v.fail(at+".at", "want unscheduled, pulling or init/NAME; found %q", fault.At)
	}
	if fault.Incomplete != "" {
		v.fields(at, fault.Fields)
	}
	if fault.RotateCA != "" && fault.RotateCA != "cluster" {
		v.fail(at+".rotateCA", "it takes only the word cluster; for the CA of a Secret, write rotate with ca: true")
	}
	if fault.BeforeSteps && (fault.From != nil || fault.Until != nil && fault.Until.After == nil) {
		v.fail(at+".beforeSteps", "the steps could wait for ever; leave out from, and let until be an after")
	}
	if fault.Silent != "" && fault.Until != nil {
		v.fail(at+".until", "silent connections never come back, and new ones work at once; leave out until, or use outage")
	}
	if fault.Code != 0 && (fault.Code < 400 || fault.Code > 599) {
		v.fail(at+".code", "%d is not an error; use a status from 400 to 599", fault.Code)
	}
	if fault.Rewind != "" && fault.To == nil {
		v.fail(at, "rewind needs to, a trigger for the earlier moment whose view the program gets")
	}
	if fault.Rewind == ControllerManager {
		v.fail(at+".rewind", "only the programs under test can be rewound; use stale or kill for the controller manager")
	}
	if fault.Replica != "" && !replica.MatchString(fault.Replica) {
		v.fail(at+".replica", "want leader, or a number from 0; found %q", fault.Replica)
	}
	for _, ref := range fault.Refs() {
		isOutsidePods := ref.To == faultkind.Program && (slices.Contains(v.programs, *ref.Text) || *ref.Text == faultkind.APIServer)
		if isOutsidePods && (faultkind.Of(fault.Kind()).OnPods || fault.Replica != "") {
			v.fail(at+"."+ref.Path, "this acts on pods; name a workload whose image is mapped in images")
		}
	}
	if fault.Delay != nil && fault.By == nil {
		v.fail(at, "delay needs by, how long each request waits")
	}
	if fault.Signal != "" {
		v.oneOf(at+".signal", "signal", strings.TrimPrefix(fault.Signal, "SIG"), []string{"KILL", "TERM", "INT", "HUP", "QUIT"})
	}
}

func (v *validator) fields(at string, pointers []string) {
	if len(pointers) == 0 {
		v.fail(at, "incomplete needs fields, such as [/status] or [/data/ca.crt]")
	}
	for i, text := range pointers {
		path := object.Pointer(text).Path()
		switch {
		case len(path) == 0 || slices.Contains(path, ""):
			v.fail(index(at+".fields", i), "want a JSON pointer like /status or /data/ca.crt, with ~1 for a slash in a key; found %q", text)
		case slices.Contains([]string{"/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace"}, text):
			v.fail(index(at+".fields", i), "no object exists without %s; use late", text)
		}
	}
}
