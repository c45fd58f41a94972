package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/poll"
)

// ErrNamesRefused is why a CRD whose names clash with another's is never served.
var ErrNamesRefused = errors.New("its names are not accepted")

// AwaitCRD returns once the CRD is established, and each version that it serves is in discovery.
func (c *Client) AwaitCRD(ctx context.Context, name string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var r object.Resource
	var versions []*object.Object
	err := poll.Until(ctx, func() error {
		crd, err := c.For(object.CRDs, "").Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		r, versions = object.DefinedBy(crd), object.Items(crd, "spec", "versions")
		for _, condition := range object.Conditions(crd) {
			if condition.Type == "NamesAccepted" && condition.Status == "False" {
				cancel(ErrNamesRefused)
				return errors.New(condition.Message)
			}
		}
		if !object.Is(crd, "Established") {
			return fmt.Errorf("the CRD %s is not Established", name)
		}
		return c.backdate(ctx, crd)
	})
	if err != nil || r.Version == "" {
		return err
	}
	return poll.Until(ctx, func() error {
		resources, _, err := c.AllVersions(ctx)
		if err != nil {
			return err
		}
		for _, version := range versions {
			wanted := object.Text(version, "name")
			isIt := func(listed object.Resource) bool { return listed.Key() == r.Key() && listed.Version == wanted }
			if version.Object["served"] == true && !slices.ContainsFunc(resources, isIt) {
				return fmt.Errorf("%s is not in discovery with its version %s", name, wanted)
			}
		}
		_, err = c.For(r, "").List(ctx, metav1.ListOptions{Limit: 1})
		if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
			return err
		}
		return nil
	})
}

// backdate spares the first create of a custom resource the 2 s for which the server stalls it while its CRD is new,
// which is meant to let the other servers of a larger cluster catch up.
func (c *Client) backdate(ctx context.Context, crd *object.Object) error {
	for _, condition := range object.Items(crd, "status", "conditions") {
		since, _ := time.Parse(time.RFC3339, object.Text(condition, "lastTransitionTime"))
		if object.Text(condition, "type") == "Established" && clock.From(ctx).Wall().Sub(since) < time.Minute {
			condition.Object["lastTransitionTime"] = since.Add(-time.Minute).Format(time.RFC3339)
			_, err := c.For(object.CRDs, "").UpdateStatus(ctx, crd, metav1.UpdateOptions{})
			return err
		}
	}
	return nil
}

// AwaitAPI returns once an aggregated API's condition, its path and discovery all agree that it is, or is not, served.
func (c *Client) AwaitAPI(ctx context.Context, api schema.GroupVersion, served bool) error {
	name := api.Version + "." + api.Group
	var nudged time.Time
	return poll.Until(ctx, func() error {
		err := c.probeAPI(ctx, api, served)
		// Left alone, availability takes up to 30 s to flip and discovery up to 60 s.
		if err != nil && time.Since(nudged) > 100*time.Millisecond {
			nudged = time.Now()
			err = errors.Join(err, c.Nudge(ctx, object.APIServices, name))
		}
		return err
	})
}

func (c *Client) probeAPI(ctx context.Context, api schema.GroupVersion, served bool) error {
	service, err := c.For(object.APIServices, "").Get(ctx, api.Version+"."+api.Group, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conditions := object.Conditions(service)
	if len(conditions) == 0 || object.Is(service, "Available") != served {
		return fmt.Errorf("the APIService's conditions are %v", conditions)
	}
	var code int
	c.Discovery.RESTClient().Get().AbsPath("/apis", api.String()).MaxRetries(0).Do(ctx).StatusCode(&code)
	if (code == 200) != served || code == 404 {
		return fmt.Errorf("/apis/%s answers %d", api, code)
	}
	resources, unavailable, err := c.Resources(ctx)
	if err != nil {
		return err
	}
	listed := slices.ContainsFunc(resources, func(r object.Resource) bool { return r.Group == api.Group })
	if slices.Contains(unavailable, api) == served || served && !listed {
		return fmt.Errorf("discovery has not caught up with %s", api)
	}
	return nil
}

// RefusedError says that the server would not take one of the objects that it was given.
type RefusedError struct {
	Object *object.Object
	Cause  error
}

func (e *RefusedError) Error() string { return e.Object.GetName() + ": " + e.Cause.Error() }

// InstallCRDs applies the CRDs and returns once all are served. One that the server will not serve gives a *RefusedError.
func (c *Client) InstallCRDs(ctx context.Context, crds []*object.Object) error {
	for _, crd := range crds {
		_, err := c.Apply(ctx, object.CRDs, crd)
		if IsRefusal(err) {
			return &RefusedError{crd, err}
		} else if err != nil {
			return err
		}
	}
	for _, crd := range crds {
		err := c.AwaitCRD(ctx, crd.GetName())
		if errors.Is(err, ErrNamesRefused) {
			return &RefusedError{crd, err}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// IsRefusal reports whether the error is the server's answer, as opposed to a failure to reach it.
func IsRefusal(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}
