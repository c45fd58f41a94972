package machine

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tardy/tardy/harness/internal/host/engine"
)

// rights is what a container's processes may do.
type rights struct {
	name  string
	flags []string
	// before is a command that gives some of them up again, and then runs the rest of its arguments.
	before []string
}

// user is whom a container has to run as, for its files to be those of Tardy's user.
type user struct {
	uid, gid int
	groups   []int
}

func currentUser(ctx context.Context, e engine.Engine) (user, error) {
	isRootless, err := e.IsRootless(ctx)
	if err != nil || isRootless {
		return user{}, err
	}
	u := user{uid: os.Getuid(), gid: os.Getgid()}
	if thisMachine.system == "linux" { // elsewhere their numbers mean other groups than in the container
		u.groups, err = os.Getgroups()
	}
	return u, err
}

// as returns the flags that all rights have. SELinux would keep a container from the user's files, and a daemon that
// remaps users would give the results to a stranger.
func (u user) as(uid int) []string {
	flags := []string{fmt.Sprintf("--user=%d:%d", uid, u.gid), "--userns=host", "--security-opt=no-new-privileges", "--security-opt=label=disable"}
	for _, group := range u.groups {
		flags = append(flags, fmt.Sprintf("--group-add=%d", group))
	}
	if u.uid != 0 { // root keeps the engine's few, to have its usual rights to files
		flags = append(flags, "--cap-drop=ALL")
	}
	return flags
}

// plain keeps the engine's profiles. Naming SYS_PTRACE has seccomp allow the calls of the skipping clock, and does not
// give that capability to a user who is not root.
func (u user) plain() rights {
	return rights{name: "with the engine's own profiles", flags: append(u.as(u.uid), "--cap-add=SYS_PTRACE")}
}

// forNamespaces returns the ways in which a container may make namespaces, the least privileged first.
func (u user) forNamespaces(e engine.Engine) []rights {
	// The engines' seccomp forbids user namespaces or pivot_root, and their AppArmor forbids mounts. A pod can mount
	// its own /proc only where nothing covers a part of the container's.
	unconfined := []string{"--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined", "--security-opt=systempaths=unconfined"}
	if e == engine.Podman {
		unconfined[2] = "--security-opt=unmask=ALL"
	}
	// Ubuntu lets only a process with SYS_ADMIN make a user namespace. So one is made with it, for Tardy to run in, and
	// from then on the capability counts only there, which is no more than any user has on other systems.
	const only = "-all,+sys_admin"
	keepOnly := []string{"--inh-caps=" + only, "--ambient-caps=" + only}
	return []rights{
		{name: "without the engine's profiles", flags: slices.Concat(u.as(u.uid), unconfined)},
		{
			name:  "in a user namespace that was made with SYS_ADMIN",
			flags: slices.Concat(u.as(0), unconfined, []string{"--cap-add=SYS_ADMIN", "--cap-add=SETUID"}),
			before: slices.Concat([]string{"/usr/bin/setpriv", fmt.Sprintf("--reuid=%d", u.uid)}, keepOnly,
				[]string{"/usr/bin/unshare", "--map-current-user", "--keep-caps", "/usr/bin/setpriv"}, keepOnly),
		},
	}
}
