package chart

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/helmpath"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/scenario"
)

const contentType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// pullLimit bounds the wait for a registry.
const pullLimit = 2 * time.Minute

// pull returns the archive of a chart in a registry.
func pull(spec *scenario.Chart) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), pullLimit)
	defer cancel()
	repository := strings.TrimPrefix(spec.Path, "oci://")
	logins := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	tag, err := tagFor(spec.Version, func() ([]string, error) { return image.Tags(ctx, repository, logins) })
	if err != nil {
		return nil, err
	}
	content, err := image.Artifact(ctx, repository+":"+tag, contentType, logins)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	archive, err := io.ReadAll(io.LimitReader(content, input.MaxSize+1))
	if len(archive) > input.MaxSize {
		return nil, errTooLarge
	}
	return archive, err
}

// tagFor returns the tag of a version, or that of the highest version in a range. A tag has an underscore where its
// version has a plus sign.
func tagFor(version string, list func() ([]string, error)) (string, error) {
	exact := strings.ReplaceAll(version, "+", "_")
	_, notExact := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	wanted, notRange := semver.NewConstraint(version)
	if notExact == nil || notRange != nil {
		return exact, nil //nolint:nilerr // what is no range is a tag
	}
	tags, err := list()
	if err != nil || slices.Contains(tags, exact) {
		return exact, err
	}
	var highest *semver.Version
	for _, tag := range tags {
		found, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+"))
		if err == nil && wanted.Check(found) && (highest == nil || found.GreaterThan(highest)) {
			highest = found
		}
	}
	if highest == nil {
		return "", fmt.Errorf("none of its %d tags is a version in the range %q", len(tags), version)
	}
	return strings.ReplaceAll(highest.Original(), "+", "_"), nil
}
