package helm

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/kubectl/pkg/validation"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// factory implements kube.Factory, and the getter that a resource.Builder needs.
type factory struct {
	config *rest.Config
	typed  *kubernetes.Clientset
	mapper meta.RESTMapper
}

func (f factory) ToRESTConfig() (*rest.Config, error)                 { return rest.CopyConfig(f.config), nil }
func (f factory) ToRESTMapper() (meta.RESTMapper, error)              { return f.mapper, nil }
func (f factory) KubernetesClientSet() (*kubernetes.Clientset, error) { return f.typed, nil }
func (f factory) DynamicClient() (dynamic.Interface, error)           { return dynamic.NewForConfig(f.config) }
func (f factory) NewBuilder() *resource.Builder                       { return resource.NewBuilder(f) }

func (f factory) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return memory.NewMemCacheClient(f.typed.Discovery()), nil
}

// ToRawKubeConfigLoader is asked only for a default namespace, and the client has its own.
func (factory) ToRawKubeConfigLoader() clientcmd.ClientConfig { return &clientcmd.DefaultClientConfig }

// Validator checks nothing. Helm's own downloads the OpenAPI schema, only to learn that the server does the checking.
func (factory) Validator(string) (validation.Schema, error) { return validation.NullSchema{}, nil }

// mapper finds the resource of a kind, which is all that Helm asks of one. Like Helm's, it reads discovery again
// before it gives up.
type mapper struct {
	meta.RESTMapper
	discover  func() ([]object.Resource, error)
	resources []object.Resource
}

func newMapper(discover func() ([]object.Resource, error)) *mapper {
	return &mapper{RESTMapper: meta.NewDefaultRESTMapper(nil), discover: discover}
}

func (m *mapper) refresh() (err error) {
	m.resources, err = m.discover()
	return err
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	isMeant := func(r object.Resource) bool {
		return r.Group == kind.Group && r.Kind == kind.Kind && slices.Contains(versions, r.Version)
	}
	if !slices.ContainsFunc(m.resources, isMeant) {
		err := m.refresh()
		if err != nil {
			return nil, err
		}
	}
	i := slices.IndexFunc(m.resources, isMeant)
	if i < 0 {
		return nil, &meta.NoKindMatchError{GroupKind: kind, SearchedVersions: versions}
	}
	r := m.resources[i]
	mapping := &meta.RESTMapping{Resource: r.GVR(), GroupVersionKind: kind.WithVersion(r.Version), Scope: meta.RESTScopeRoot}
	if r.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return mapping, nil
}
