package scenario

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	programName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	passedName  = regexp.MustCompile(`^[\w.*-]+$`)
	port        = regexp.MustCompile(`^([1-9]\d{0,4}|\$\{port:[\w-]+\})$`)
)

func (v *validator) manifest(at string, manifest Manifest) {
	if manifest.Chart != nil {
		v.chart(at, manifest.Chart)
	} else if manifest.Path == "" && manifest.Object == nil {
		v.fail(at, "it is empty; give a path or an object")
	}
}

func (v *validator) operator(at string, operator Operator) {
	if operator.Workload == "" && operator.Run.IsZero() {
		v.fail(at, "an operator needs run, the command that starts it")
	}
	if operator.Workload != "" {
		v.object(at+".workload", operator.Workload)
		p := operator.Program
		if !p.Run.IsZero() || p.Dir != "" || p.Env != nil || p.PassEnv != nil || p.ServiceAccount != "" || p.Mounts != nil || p.InCluster {
			v.fail(at+".workload", "a workload's command, environment, account and mounts are those of its manifest; remove them here")
		}
	}
	if operator.Replaces != "" {
		v.object(at+".replaces", operator.Replaces)
		v.onlyWith(at, "run", operator.Workload == "", map[string]bool{"replaces": true})
	}
	v.program(at, operator.Program)
	for i, serve := range operator.Serves {
		at := index(at+".serves", i)
		v.namespaced(at+".service", "services", serve.Service)
		if !port.MatchString(serve.Port) {
			v.fail(at+".port", `want "${port:NAME}" or a port number; found %q`, serve.Port)
		}
		if serve.Secret != "" {
			v.namespaced(at+".secret", "secrets", serve.Secret)
		}
		v.onlyWith(at, "secret", serve.Secret != "", map[string]bool{"lifetime": serve.Lifetime != 0})
		if serve.Lifetime != 0 && serve.Lifetime < 5*time.Second {
			v.fail(at+".lifetime", "certificates count in whole seconds, so give it at least 5s")
		}
	}
	v.onlyWith(at, "ready", operator.Ready != nil, map[string]bool{"readyWithin": operator.ReadyWithin != 0})
	v.trigger(at+".ready", operator.Ready, false)
}

func (v *validator) program(at string, program Program) {
	for _, name := range sortedKeys(program.Env) {
		if name == "KUBECONFIG" {
			v.fail(at+".env."+name, "Tardy sets it, so that the program reaches only the trial's cluster; remove it")
		} else if name == "" || strings.ContainsAny(name, "=\x00") {
			v.fail(at+".env", "%q cannot be the name of an environment variable", name)
		}
	}
	for i, name := range program.PassEnv {
		if slices.Contains([]string{"KUBECONFIG", "HOME", "TMPDIR", "PWD"}, name) {
			v.fail(index(at+".passEnv", i), "each program has its own %s; remove it", name)
		} else if !passedName.MatchString(name) {
			v.fail(index(at+".passEnv", i), "%q is not the name of an environment variable; write one like AWS_REGION or AWS_*, and give values in env", name)
		}
	}
	if program.ServiceAccount != "" {
		v.namespaced(at+".serviceAccount", "serviceaccounts", program.ServiceAccount)
	}
	folders := map[string]bool{}
	for i, mount := range program.Mounts {
		at := index(at+".mounts", i)
		if !v.exactlyOne(at, "a mount", map[string]bool{"secret": mount.Secret != "", "configMap": mount.ConfigMap != ""}) {
			continue
		}
		if mount.Secret != "" {
			v.namespaced(at+".secret", "secrets", mount.Secret)
		} else {
			v.namespaced(at+".configMap", "configmaps", mount.ConfigMap)
		}
		folder := path.Clean(cmp.Or(mount.At, path.Base(mount.Secret+mount.ConfigMap)))
		if !filepath.IsLocal(folder) && (!program.InCluster || !path.IsAbs(folder) || folder == "/") {
			v.fail(at+".at", "%q is outside ${mounts}; give a relative path without .., or for an absolute one set inCluster", mount.At)
		} else if folders[folder] {
			v.fail(at+".at", "another mount is at %q; give each its own folder", folder)
		}
		folders[folder] = true
	}
}

func (v *validator) step(at string, step Step) {
	v.exactlyOne(at, "a step", map[string]bool{
		"apply": step.Apply != nil, "patch": step.Patch != nil, "delete": step.Deletes(),
		"chart": step.Chart != nil, "uninstall": step.Uninstall != "", "wait": step.Wait != nil, "run": !step.Run.IsZero(), "test": step.IsTest(),
	})
	v.onlyWith(at, "run or test", step.IsGate(), map[string]bool{
		"dir": step.Dir != "", "env": step.Env != nil, "serviceAccount": step.ServiceAccount != "", "mounts": step.Mounts != nil,
		"passEnv": step.PassEnv != nil, "inCluster": step.InCluster,
	})
	v.onlyWith(at, "run", !step.Run.IsZero(), map[string]bool{"retries": step.Retries != 0, "outcome": step.Outcome != "", "guards": step.Guards != nil})
	v.onlyWith(at, "test", step.IsTest(), map[string]bool{"only": step.Only != "", "stopAt": step.StopAt != nil})
	if step.StopAt != nil && !step.StopAt.Never {
		v.trigger(at+".stopAt", step.StopAt, false)
	}
	if step.Apply != nil {
		v.manifest(at+".apply", *step.Apply)
	}
	if step.Apply != nil && step.Apply.Chart != nil {
		v.fail(at+".apply", "a chart is a step of its own; write its keys in the place of apply")
	}
	if step.Chart != nil {
		v.chart(at, step.Chart)
	}
	if step.Patch != nil {
		v.onlyWith(at+".patch", "objects", step.Patch.Objects != "", map[string]bool{"selector": step.Patch.Selector != ""})
		switch {
		case !v.exactlyOne(at+".patch", "a patch", map[string]bool{"object": step.Patch.Object != "", "objects": step.Patch.Objects != ""}):
		case step.Patch.Object != "":
			v.object(at+".patch.object", step.Patch.Object)
		default:
			v.objects(at+".patch", step.Patch.Objects, step.Patch.Selector)
		}
		if step.Patch.Merge == nil {
			v.fail(at+".patch", "a patch needs merge, the fields to set")
		}
	}
	v.removal(at, step)
	v.trigger(at+".wait", step.Wait, false)
	v.program(at, step.Program)
	if step.Outcome != "" {
		v.oneOf(at+".outcome", "outcome", step.Outcome, []string{Succeeds, Fails})
	}
	for i, guard := range step.Guards {
		v.check(index(at+".guards", i), guard)
	}
}
