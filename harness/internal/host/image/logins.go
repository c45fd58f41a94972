package image

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	imagename "github.com/google/go-containerregistry/pkg/name"
)

// logins looks in the given files, then where Docker keeps its own, and then where podman does. The library's default
// alone would read podman's only on a machine without Docker's.
func logins(first ...string) authn.Keychain {
	var all []authn.Keychain
	for _, path := range first {
		all = append(all, loginFile(path))
	}
	all = append(all, authn.DefaultKeychain, loginFile(os.Getenv("REGISTRY_AUTH_FILE")))
	for _, folder := range []string{os.Getenv("XDG_RUNTIME_DIR"), cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))} {
		if filepath.IsAbs(folder) {
			all = append(all, loginFile(filepath.Join(folder, "containers", "auth.json")))
		}
	}
	return authn.NewMultiKeychain(all...)
}

// loginFile is the path of a file in the format of Docker's config.json, which need not exist.
type loginFile string

// Resolve implements authn.Keychain.
func (f loginFile) Resolve(target authn.Resource) (authn.Authenticator, error) {
	file, err := os.Open(string(f))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return authn.Anonymous, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	config, err := dockerconfig.LoadFromReader(file)
	if err != nil {
		return nil, fmt.Errorf("reading the logins in %s: %w", f, err)
	}
	keys := []string{target.String(), target.RegistryStr()}
	if target.RegistryStr() == imagename.DefaultRegistry {
		keys = append(keys, authn.DefaultAuthKey, "docker.io", "registry-1.docker.io")
	}
	for _, key := range keys {
		found, err := config.GetAuthConfig(key)
		if err != nil {
			return nil, fmt.Errorf("reading the logins in %s: %w", f, err)
		}
		login := authn.AuthConfig{Username: found.Username, Password: found.Password, IdentityToken: found.IdentityToken, RegistryToken: found.RegistryToken}
		if login != (authn.AuthConfig{}) {
			return authn.FromConfig(login), nil
		}
	}
	return authn.Anonymous, nil
}
