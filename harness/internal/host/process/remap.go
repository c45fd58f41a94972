package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// Remap shows a process folders at paths where this machine has none, without changing the machine. The process gets a
// root of its own, in which all else is a link to the real thing.
type Remap struct {
	// Root is where to build that root.
	Root string
	// Folders holds the real folder for each path.
	Folders map[string]string
}

const hostFolder = "/.host"

// The mount is private to the process's own namespace, so from outside the folder stays empty.
const remapScript = `mount --make-rprivate / && mount --rbind / "$1` + hostFolder + `" || exit
root=$1; shift
exec "$(PATH="$PATH:/usr/sbin:/sbin" command -v chroot)" "$root" /bin/sh -c 'cd "$0" && exec "$@"' "$PWD" "$@"`

// remapExecs counts the shell, chroot and the second shell, which come before the program.
const remapExecs = 3

// CanRemap says why this machine cannot remap, or is nil.
var CanRemap = sync.OnceValue(func() error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	err = Run(context.Background(), "a test of them", Spec{
		Path: "/bin/sh", Args: []string{"-c", "test -d /var/run/tardy"}, Dir: "/", Env: os.Environ(),
		Remap: &Remap{Root: filepath.Join(folder.Path, "root"), Folders: map[string]string{"/var/run/tardy": folder.Path}},
	})
	if err != nil {
		err = fmt.Errorf("this machine does not allow unprivileged mount namespaces (%s); on Ubuntu allow them with "+
			"sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0", strings.Join(strings.Fields(err.Error()), " "))
	}
	return errors.Join(err, folder.Remove())
})

func (r *Remap) apply(c *command) error {
	c.Namespaces = true
	if c.StopAfter > 0 {
		c.StopAfter += remapExecs
	}
	c.Path = "/bin/sh"
	c.Args = append([]string{"/bin/sh", "-c", remapScript, "tardy", r.Root}, c.Args...)
	err := os.Mkdir(r.Root, 0o755)
	if errors.Is(err, os.ErrExist) {
		return nil // from the run before
	}
	err = os.Mkdir(r.Root+hostFolder, 0o755)
	if err != nil {
		return err
	}
	return r.mirror("/")
}

// mirror fills a folder of the new root that is on the way to a remapped path.
func (r *Remap) mirror(folder string) error {
	// links holds where each name in the folder leads. One that is itself on the way leads nowhere.
	links := map[string]string{}
	resolved, _ := filepath.EvalSymlinks(folder)
	entries, _ := os.ReadDir(resolved) // it need not exist here
	for _, entry := range entries {
		links[entry.Name()] = filepath.Join(hostFolder, resolved, entry.Name())
	}
	delete(links, filepath.Base(hostFolder))
	for path, actual := range r.Folders {
		rest, inside := strings.CutPrefix(path, strings.TrimSuffix(folder, "/")+"/")
		name, _, deeper := strings.Cut(rest, "/")
		switch {
		case inside && deeper:
			links[name] = ""
		case inside:
			links[name] = actual
		}
	}
	for name, target := range links {
		err := r.add(filepath.Join(folder, name), target)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Remap) add(path, target string) error {
	if target != "" {
		return os.Symlink(target, r.Root+path)
	}
	err := os.Mkdir(r.Root+path, 0o755)
	if err != nil {
		return err
	}
	return r.mirror(path)
}
