package manifest

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// nameGenerator names the objects that have only a generateName, in the form that the server would. If that were left
// to the server, a write that is tried again could create a second object, and no fault could name the first.
// It counts the objects of each prefix, so that every run gives them the same names.
type nameGenerator map[string]int

const suffixLength = 5

// named returns the object as it is if it has a name, and otherwise a copy with one.
func (g nameGenerator) named(o *object.Object) *object.Object {
	if o.GetName() != "" {
		return o
	}
	prefix := fmt.Sprintf("%.*s", names.MaxGeneratedNameLength, o.GetGenerateName())
	g[prefix]++
	digest := sha256.Sum256(fmt.Append(nil, prefix, g[prefix]))
	o = o.DeepCopy()
	o.SetName(prefix + rand.SafeEncodeString(fmt.Sprintf("%x", digest))[:suffixLength])
	return o
}
