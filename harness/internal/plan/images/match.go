// Package images says what runs in a container, given its image and a plan's images.
package images

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Match returns the most specific key that matches the image, or "". A name is more specific than a pattern, and a
// longer one than a shorter.
func Match(mapped map[string]scenario.Image, image string) string {
	best := ""
	for _, key := range slices.Sorted(maps.Keys(mapped)) {
		if Matches(key, image) && (best == "" || specificity(key) > specificity(best)) {
			best = key
		}
	}
	return best
}

func specificity(key string) int {
	const anyName = 1 << 16
	stars := strings.Count(key, "*")
	if stars == 0 {
		return anyName + len(key)
	}
	return len(key) - stars
}

// Matches reports whether the key is the image's name, with or without its tag and its digest.
func Matches(key, image string) bool {
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(short(key)), `\*`, ".*") + "$")
	tagged, digest, _ := strings.Cut(short(image), "@")
	name := Name(tagged)
	forms := []string{name, tagged, name + "@" + digest, tagged + "@" + digest}
	if tagged == name && digest == "" {
		forms = append(forms, name+":latest")
	}
	isOnHub := strings.HasPrefix(key, "docker.io/")
	host, _, hasHost := strings.Cut(name, "/")
	if isOnHub && hasHost && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return false
	}
	return slices.ContainsFunc(forms, pattern.MatchString)
}

// short leaves out what Docker Hub's names may.
func short(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
}

// Name returns an image's name without its tag and its digest.
func Name(image string) string {
	image, _, _ = strings.Cut(image, "@")
	colon := strings.LastIndex(image, ":")
	if colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

// Of returns the images of a pod's containers.
func Of(spec *corev1.PodSpec) []string {
	var all []string
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		all = append(all, container.Image)
	}
	return all
}

// Runs reports whether the containers with the image are programs. Real nodes also run the images that are not mapped.
func Runs(p *plan.Plan, image string) bool {
	return p.RunsPods() && (p.Can(capability.RealNodes) || Match(p.Images, image) != "")
}

// AnyRuns reports whether a container of the pod is a program.
func AnyRuns(p *plan.Plan, spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(Of(spec), func(image string) bool { return Runs(p, image) })
}

// Unused returns the error for each key that matches none of the images, unless it is optional. One test of a suite need not use all.
func Unused(p *plan.Plan, present []string) error {
	if slices.ContainsFunc(p.Steps, func(step scenario.Step) bool { return step.Only != "" }) {
		return nil
	}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(p.Images)) {
		if p.Images[key].Optional || slices.ContainsFunc(present, func(image string) bool { return Matches(key, image) }) {
			continue
		}
		there := "there is no pod at all"
		if len(present) > 0 {
			there = "the images are " + strings.Join(present, ", ")
		}
		problems = append(problems, p.Errorf("images."+key, "no container has this image; %s. For one that only an operator's own pods have, write optional: true", there))
	}
	return errors.Join(problems...)
}
