package apply

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// Refusal is the server's refusal of one of the user's objects or changes.
type Refusal struct {
	Item  manifest.Item
	Cause error
}

// notText is the server's dump of a Go value, for a number or a boolean where it wants a string.
var notText = regexp.MustCompile(`expected string, got &value\.valueUnstructured\{Value:([\w.+-]+)\}`)

func (r *Refusal) Error() string {
	cause := notText.ReplaceAllString(r.Cause.Error(), "want text, found $1; write it in quotes")
	if r.Item.GetKind() == object.Secrets.Kind {
		cause = HideValues(r.Cause.Error())
	}
	return fmt.Sprintf("cannot apply %s %s: %s", r.Item.GetKind(), r.Item.GetName(), cause)
}

func (r *Refusal) Unwrap() error { return r.Cause }

// Input returns the refusal as a mistake in the user's file.
func (r *Refusal) Input() error { return r.Item.At.Errorf("%v", r) }

// Malformed reports whether the error says that what was sent is wrong in itself, and so will never be accepted.
func Malformed(err error) bool {
	if err == nil || strings.Contains(err.Error(), "webhook \"") || strings.Contains(err.Error(), "AdmissionPolicy '") {
		return false
	}
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || errors.Is(err, cluster.ErrNamesRefused) ||
		strings.Contains(err.Error(), "failed to create typed patch object")
}

var (
	dumpedValue = regexp.MustCompile(`(?m)expected (string|map), got .*$`)
	quotedValue = regexp.MustCompile(`(?s)Invalid value: "\{.*\}"`)
)

// HideValues takes out of the server's refusal of a Secret whatever it repeats of that Secret.
func HideValues(message string) string {
	message = dumpedValue.ReplaceAllString(message, "want a $1; if this is text, write it in quotes")
	return quotedValue.ReplaceAllString(message, "Invalid value")
}

// AsInput turns a refusal into the mistake in the user's file that it is, and returns any other error as it is.
func AsInput(err error) error {
	var refusal *Refusal
	if errors.As(err, &refusal) {
		return refusal.Input()
	}
	return err
}
