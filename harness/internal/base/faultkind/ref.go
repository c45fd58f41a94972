package faultkind

import (
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Referent is a kind of thing that a fault can name.
type Referent int

const (
	// Nothing is for a value that is no name.
	Nothing Referent = iota
	// Object is resource/namespace/name, or resource/name.
	Object
	// Collection is resource, or resource/namespace.
	Collection
	// Resource is a resource in any spelling.
	Resource
	// Secret is namespace/name.
	Secret
	// Service is namespace/name.
	Service
	// API is GROUP/VERSION, an aggregated API.
	API
	// CRD is crd/NAME.
	CRD
	// Webhook is the name of a webhook, of its configuration, or of its CRD.
	Webhook
	// Program is the name of one of the trial's programs.
	Program
	// Mount is a Secret or a ConfigMap, written as an Object, where it is mounted.
	Mount
)

// Ref is one thing that a fault names.
type Ref struct {
	// Path is its place in the fault, such as "late.objects".
	Path string
	To   Referent
	// Text points into the fault, so that the name can be respelled.
	Text *string
}

// ID returns the object or the collection that is meant. It is zero for anything else.
func (r Ref) ID() object.ID {
	var id object.ID
	switch r.To {
	case Object:
		id, _ = object.ParseName(*r.Text) // validation reports a name that does not parse
	case Collection:
		id, _ = object.ParseCollection(*r.Text)
	case Secret:
		id = object.Secrets.In(*r.Text)
	case Service:
		id = object.Services.In(*r.Text)
	case Mount:
		for _, resource := range []object.Resource{object.Secrets, object.ConfigMaps} {
			if strings.Count(*r.Text, "/") == 2 && id.Name == "" {
				id = resource.In(*r.Text)
			}
		}
	case CRD:
		id = object.CRDs.ID("", strings.TrimPrefix(*r.Text, "crd/"))
	default:
	}
	return id
}
