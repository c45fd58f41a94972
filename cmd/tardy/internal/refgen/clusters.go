package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/scenario"
)

// examples are faults as they are written in a scenario, about the objects in objects.yaml.
var examples = []string{
	"late: configmaps/demo/ca",
	"late: configmaps/demo/ca-*",
	"late: {objects: configmaps/demo, selector: app=web}",
	"reorder: [configmaps/demo/ca, secrets/demo/cert]",
	"incomplete: configmaps/demo/ca, fields: [/data/ca.crt]",
	"unready: {objects: pods/demo, selector: app=web}",
	"unready: {objects: pods/demo}, at: unscheduled",
	"unready: {objects: pods/demo}, at: pulling",
	"unserved: crd/widgets.example.com",
	"unserved: metrics.k8s.io/v1beta1",
	"webhookDown: validate.example.com",
	"unreachable: demo/web",
	"dnsDown: web",
	"lingers: configmaps/demo/ca",
	"rotate: demo/cert",
	"rotateToken: web",
	"rotateCA: cluster",
	"reject: {verb: create, resource: secrets}, code: 503",
	"reject: {program: controller-manager, verb: create}",
	"hold: {verb: update, subresource: status}",
	"delay: {verb: list}, by: 2s",
	"lose: {verb: create, nth: 2}",
	"stale: {program: web, resource: secrets}",
	"stale: {program: web, mount: secrets/demo/cert}",
	"expire: {resource: secrets}",
	"rewind: web, to: {after: 1s}, from: {after: 5s}",
	"outage: web",
	"silent: web",
	"kill: web",
	"kill: web, until: {after: 5s}",
	"kill: web, replica: leader",
	"kill: kube-apiserver",
	"evict: web",
	"pause: web",
	"kubeconfig: {program: web, broken: wrong-ca}",
	"do: [{delete: configmaps/demo/ca}]",
}

//go:embed objects.yaml
var objects string

const localProgram = "operators: [{name: web, run: [sleep, 1h], replaces: deployments/demo/web, mounts: [{secret: demo/cert}]}]"

// setups are the ways to run the program web.
var setups = []struct{ head, keys string }{
	{"embedded, pod", "images: {web: pull}"},
	{"embedded, `run`", localProgram},
	{"kind, pod", "cluster: {type: kind}\nimages: {web: pull}"},
	{"kind, `workload`", "cluster: {type: kind}\noperators: [{name: web, workload: deployments/demo/web}]"},
	{"kind, `run`", "cluster: {type: kind}\n" + localProgram},
	{"existing, `run`", "cluster: {type: existing}\n" + localProgram},
}

// faultsByCluster is the table of what tardy validate says to each example in each setup.
func faultsByCluster() (string, error) {
	dir, err := os.MkdirTemp("", "refgen")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	heads := []string{"fault"}
	for _, setup := range setups {
		heads = append(heads, setup.head)
	}
	var rows [][]string
	var reasons []string
	for _, fault := range examples {
		row := []string{quoted("{" + fault + "}")}
		for _, setup := range setups {
			reason, err := refusal(filepath.Join(dir, "s.yaml"), setup.keys+"\nfaults: [{"+fault+"}]\n")
			if err != nil {
				return "", err
			}
			if reason != "" && !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
			cell := "yes"
			if reason != "" {
				cell = fmt.Sprintf("no (%d)", slices.Index(reasons, reason)+1)
			}
			row = append(row, cell)
		}
		if !slices.Contains(row, "yes") {
			return "", fmt.Errorf("every cluster refuses the example %s; the last reason so far is: %s", fault, reasons[len(reasons)-1])
		}
		rows = append(rows, row)
	}
	text := table(heads, rows) + "\n"
	for i, reason := range reasons {
		text += fmt.Sprintf("\n%d. %s", i+1, prose(reason))
	}
	return text, nil
}

// refusal says why a scenario with the keys is refused, or is "".
func refusal(path, keys string) (string, error) {
	err := os.WriteFile(path, []byte(objects+keys), 0o644)
	if err != nil {
		return "", err
	}
	_, err = harness.Validate(harness.Options{Paths: []string{path}})
	mistake, isMistake := errors.AsType[*scenario.Error](err)
	if !isMistake {
		return "", err
	}
	// What comes before the last colon says where in the scenario the mistake is.
	parts := strings.Split(mistake.Cause, ": ")
	return parts[len(parts)-1], nil
}
