package scenario

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/expr"
	"github.com/tardy/tardy/harness/internal/base/object"
)

var (
	verbs     = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	condition = regexp.MustCompile(`^[^=\s]+(=(?i:true|false|unknown))?$`)
)

func (v *validator) object(at, text string) {
	_, err := object.ParseName(text)
	if err != nil {
		v.fail(at, "%v", err)
	}
}

func (v *validator) objects(at, text, selector string) {
	_, err := object.ParseCollection(text)
	if err != nil {
		v.fail(at+".objects", "%v", err)
	}
	_, err = labels.Parse(selector)
	if err != nil {
		v.fail(at+".selector", "%q is not a label selector: %v", selector, err)
	}
}

func (v *validator) namespaced(at, resource, text string) {
	_, err := object.ParseNamespaced(resource, text)
	if err != nil {
		v.fail(at, "%v", err)
	}
}

func (v *validator) check(at string, check Check) {
	if !v.exactlyOne(at, "a check", check.subjects()) {
		return
	}
	v.checkDetails(at, check)
}

func (c Check) subjects() map[string]bool {
	return map[string]bool{
		"object": c.Object != "", "objects": c.Objects != "", "requests": c.Requests != nil, "file": c.File != "", "tls": c.TLS != "",
		"trusts": c.Trusts != "",
	}
}

func (v *validator) checkDetails(at string, check Check) {
	v.onlyWith(at, "object", check.Object != "", map[string]bool{"condition": check.Condition != ""})
	v.onlyWith(at, "object or file", check.Object+check.File != "", map[string]bool{"absent": check.Absent})
	v.onlyWith(at, "objects", check.Objects != "", map[string]bool{"selector": check.Selector != ""})
	v.onlyWith(at, "requests", check.Requests != nil, map[string]bool{"accepted": check.Accepted})
	v.onlyWith(at, "tls", check.TLS != "", map[string]bool{"secret": check.Secret != ""})
	v.onlyWith(at, "object, objects or requests", check.Object+check.Objects != "" || check.Requests != nil,
		map[string]bool{"cel": check.CEL != ""})
	switch {
	case check.Object != "":
		v.object(at+".object", check.Object)
		if check.Absent && check.Condition+check.CEL != "" {
			v.fail(at+".absent", "an absent object has no condition or fields to check")
		}
		if check.Condition != "" && !condition.MatchString(check.Condition) {
			v.fail(at+".condition", "write a condition like Ready or Degraded=False; found %q", check.Condition)
		}
		if check.CEL != "" {
			v.cel(at, check.CEL, expr.Self)
		}
	case check.Objects != "":
		v.objects(at, check.Objects, check.Selector)
		v.cel(at, check.CEL, expr.Items)
	case check.Requests != nil:
		v.request(at+".requests", check.Requests)
		if !check.Requests.Nth.IsZero() {
			v.fail(at+".requests.nth", "a check counts every matching request; compare count in cel instead")
		}
		v.cel(at, check.CEL, expr.Count)
	case check.TLS != "":
		v.namespaced(at+".tls", "services", check.TLS)
		v.namespaced(at+".secret", "secrets", check.Secret)
		v.served(at+".tls", check.TLS)
	}
}

func (v *validator) served(at, service string) {
	wanted, err := object.ParseNamespaced("services", service)
	if err != nil || len(v.Images) > 0 {
		return
	}
	for _, operator := range v.Operators {
		for _, serve := range operator.Serves {
			if object.Services.In(serve.Service) == wanted {
				return
			}
		}
	}
	v.fail(at, "no operator serves %s; add it to an operator's serves", service)
}

func (v *validator) cel(at, source string, variable expr.Variable) {
	if strings.TrimSpace(source) == "" {
		v.fail(at, "this check needs cel, an expression over %s", variable)
		return
	}
	expression, err := expr.Compile(source, variable)
	if err != nil {
		v.fail(at+".cel", "bad CEL expression %q: %v", source, err)
	} else if expression.IsAboutChange() && !strings.HasPrefix(at, "always[") {
		v.fail(at+".cel", "oldSelf is the object before a change, so only a check in always can use it")
	}
}

func (v *validator) request(at string, request *Request) {
	if request == nil {
		return
	}
	if request.Program != "" {
		v.namedProgram(at+".program", request.Program)
	}
	if request.Verb != "" {
		v.oneOf(at+".verb", "verb", request.Verb, verbs)
	}
	if strings.Contains(request.Resource, "/") {
		v.fail(at+".resource", "give the resource alone; namespace, name and subresource have their own keys")
	}
}

func (v *validator) trigger(at string, trigger *Trigger, isUntil bool) {
	if trigger == nil {
		return
	}
	if trigger.Never {
		if !isUntil {
			v.fail(at, "only a fault's until can be never")
		}
		return
	}
	keys := trigger.subjects()
	keys["request"] = trigger.Request != nil
	keys["response"] = trigger.Response != nil
	keys["missed"] = !trigger.Missed.IsZero()
	keys["after"] = trigger.After != nil
	keys["step"] = trigger.Step != ""
	keys["ended"] = trigger.Ended != ""
	keys["log"] = trigger.Log != ""
	keys["rest"] = trigger.Rest
	if !v.exactlyOne(at, "a trigger", keys) {
		return
	}
	v.checkDetails(at, trigger.Check)
	v.request(at+".request", trigger.Request)
	v.request(at+".response", trigger.Response)
	v.regexp(at+".log", trigger.Log)
	v.onlyWith(at, "request, response or log", keys["request"] || keys["response"] || keys["log"], map[string]bool{"since": trigger.Since != ""})
	if trigger.Since != "" {
		v.oneOf(at+".since", "step", trigger.Since, v.steps)
	}
	switch {
	case keys["rest"] && !strings.HasPrefix(at, "steps["):
		v.fail(at+".rest", "only one of the scenario's steps can wait for rest; name that step, and write {step: NAME} here")
	case keys["rest"] && (!trigger.Then.IsZero() || !trigger.AtMost.IsZero()):
		v.fail(at+".rest", "it takes no then and no atMost; restAfter and recoverWithin say how long it waits")
	case keys["missed"] && !isUntil:
		v.fail(at+".missed", "it counts a fault's own misses, so it belongs in an until")
	case keys["step"]:
		v.oneOf(at+".step", "step", trigger.Step, v.steps)
	case keys["ended"]:
		v.oneOf(at+".ended", "fault named", trigger.Ended, v.faults)
	}
}
