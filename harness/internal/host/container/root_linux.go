package container

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// attachment is a mount that has been made, and has no place yet.
type attachment struct {
	descriptor int
	target     string
	isFolder   bool
}

// enterRoot makes the container's root that of this process. The mounts are taken before and placed after the change
// of root, so that no link in an image can lead them to a path of the machine.
func enterRoot(spec *Spec, stage string) error {
	if spec.IsLocal && len(spec.Mounts) == 0 {
		return os.Chdir(spec.Dir)
	}
	err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	if err != nil {
		return fmt.Errorf("making the mounts private: %w", err)
	}
	attachments, err := detachAll(spec)
	if err != nil {
		return err
	}
	root, err := layRoot(spec.Image, stage)
	if err != nil {
		return err
	}
	err = pivot(root)
	if err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	err = furnish(spec, attachments)
	if err != nil {
		return err
	}
	if !spec.IsLocal {
		err = protect(spec.ReadOnly)
	}
	if err != nil {
		return err
	}
	return os.Chdir(spec.Dir)
}

var (
	devices     = []string{"null", "zero", "full", "random", "urandom", "tty"}
	deviceLinks = map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "/proc/self/fd/0", "/dev/stdout": "/proc/self/fd/1", "/dev/stderr": "/proc/self/fd/2",
	}
)

// detachAll returns the mounts, and in a pod the devices and /proc, each before those that lie inside it.
func detachAll(spec *Spec) ([]attachment, error) {
	mounts := spec.Mounts
	var attachments []attachment
	if !spec.IsLocal {
		for _, device := range devices {
			mounts = append(mounts, Mount{Source: "/dev/" + device, Target: "/dev/" + device})
		}
		proc, err := newProc()
		if err != nil {
			return nil, fmt.Errorf("mounting /proc: %w", err)
		}
		attachments = append(attachments, attachment{descriptor: proc, target: "/proc", isFolder: true})
	}
	for _, m := range mounts {
		detached, err := detach(m)
		if err != nil {
			return nil, fmt.Errorf("mounting %s: %w", m.Source, err)
		}
		attachments = append(attachments, detached)
	}
	slices.SortStableFunc(attachments, func(a, b attachment) int { return cmp.Compare(len(a.target), len(b.target)) })
	return attachments, nil
}

func newProc() (int, error) {
	system, err := unix.Fsopen("proc", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(system)
	err = unix.FsconfigCreate(system)
	if err != nil {
		return 0, err
	}
	return unix.Fsmount(system, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC)
}

var readOnly = unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}

func detach(m Mount) (attachment, error) {
	info, err := os.Stat(m.Source)
	if err != nil {
		return attachment{}, err
	}
	descriptor, err := unix.OpenTree(unix.AT_FDCWD, m.Source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err == nil && m.ReadOnly {
		err = unix.MountSetattr(descriptor, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &readOnly)
	}
	return attachment{descriptor: descriptor, target: m.Target, isFolder: info.IsDir()}, err
}

// layRoot returns a folder that begins as the image or else empty. Its changes are kept in memory, unless only the disk
// has the attributes without which an overlay cannot remove a folder of the image. A tmpfs has them from Linux 6.6 on.
func layRoot(image, stage string) (string, error) {
	memory := filepath.Join(stage, "memory")
	err := os.MkdirAll(memory, 0o755)
	if err == nil {
		err = unix.Mount("tmpfs", memory, "tmpfs", 0, "mode=755")
	}
	if err != nil {
		return "", fmt.Errorf("mounting a tmpfs: %w", err)
	}
	if image == "" {
		return memory, nil
	}
	if !hasUserAttributes(memory) && hasUserAttributes(stage) {
		root, err := layOver(image, stage)
		if err == nil { // the disk may be one that cannot hold a layer, such as another overlay
			return root, nil
		}
	}
	return layOver(image, memory)
}

func hasUserAttributes(folder string) bool {
	return unix.Setxattr(folder, "user.tardy", []byte("1"), 0) == nil
}

// layOver mounts an overlay of the image, whose changes go into the stage.
func layOver(image, stage string) (string, error) {
	// The options name the folders by relative paths, which need no escaping.
	err := os.Chdir(stage)
	if err != nil {
		return "", err
	}
	for _, folder := range []string{"upper", "work", "root"} {
		err = os.Mkdir(folder, 0o755)
		if err != nil {
			return "", err
		}
	}
	err = os.Symlink(image, "image")
	if err != nil {
		return "", err
	}
	err = unix.Mount("overlay", "root", "overlay", 0, "lowerdir=image,upperdir=upper,workdir=work,userxattr,volatile")
	if err != nil {
		return "", fmt.Errorf("mounting an overlay: %w", err)
	}
	return filepath.Join(stage, "root"), nil
}

func pivot(root string) error {
	err := os.Chdir(root)
	if err != nil {
		return err
	}
	err = unix.PivotRoot(".", ".")
	if err != nil {
		return err
	}
	err = unix.Unmount(".", unix.MNT_DETACH)
	if err != nil {
		return err
	}
	return os.Chdir("/")
}

// addDevices gives a pod's container a /dev and a /sys of its own. A local program has the machine's.
func addDevices() error {
	for _, folder := range []string{"/dev", "/sys"} {
		err := makePlace(folder, true)
		if err != nil {
			return err
		}
	}
	err := unix.Mount("tmpfs", "/dev", "tmpfs", 0, "mode=755")
	if err != nil {
		return fmt.Errorf("mounting /dev: %w", err)
	}
	return addLinks(deviceLinks)
}

func furnish(spec *Spec, attachments []attachment) (err error) {
	if !spec.IsLocal {
		err = addDevices()
	}
	if err == nil {
		err = addLinks(spec.Links)
	}
	if err != nil {
		return err
	}
	for _, folder := range spec.Writable {
		err = keepWritable(folder)
		if err != nil {
			return fmt.Errorf("making the image's volume %s: %w", folder, err)
		}
	}
	for _, a := range attachments {
		err = a.attach()
		if err != nil {
			return fmt.Errorf("mounting at %s: %w", a.target, err)
		}
	}
	if spec.Image == "" {
		err = makePlace("/tmp", true)
		if err != nil {
			return err
		}
	}
	return makePlace(spec.Dir, true)
}

// keepWritable makes a folder a mount of its own, which stays as it is when the root is made read-only.
func keepWritable(folder string) error {
	err := makePlace(folder, true)
	if err != nil {
		return err
	}
	return unix.Mount(folder, folder, "", unix.MS_BIND|unix.MS_REC, "")
}

func addLinks(links map[string]string) error {
	for path, target := range links {
		err := makePlace(filepath.Dir(path), true)
		if err == nil {
			err = os.Symlink(target, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a attachment) attach() error {
	defer unix.Close(a.descriptor)
	err := makePlace(a.target, a.isFolder)
	if err != nil {
		return err
	}
	return unix.MoveMount(a.descriptor, "", unix.AT_FDCWD, a.target, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS)
}

// makePlace makes a folder or an empty file, unless one is there. It follows links that lead nowhere yet.
func makePlace(path string, isFolder bool) error {
	if makeInPlainFolder(path, isFolder) == nil {
		return nil
	}
	path, err := securejoin.SecureJoin("/", path)
	if err != nil {
		return err
	}
	_, err = os.Stat(path)
	if err == nil {
		return nil
	}
	if isFolder {
		return os.MkdirAll(path, 0o755)
	}
	err = os.MkdirAll(filepath.Dir(path), 0o755)
	if err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o644)
}

// makeInPlainFolder is the usual case: the path is new, and its folder is there with no link on the way. It needs no
// stat, each of which stops the process twice on the skipping clock.
func makeInPlainFolder(path string, isFolder bool) error {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	folder, err := unix.Openat2(unix.AT_FDCWD, filepath.Join("/", filepath.Dir(path)), &how)
	if err != nil {
		return err
	}
	defer unix.Close(folder)
	if isFolder {
		return unix.Mkdirat(folder, filepath.Base(path), 0o755)
	}
	return unix.Mknodat(folder, filepath.Base(path), unix.S_IFREG|0o644, 0)
}

// protect closes the parts of /proc through which a container could change the machine, were Tardy run by root.
func protect(wholeRoot bool) error {
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"} {
		detached, err := detach(Mount{Source: path, Target: path, ReadOnly: true})
		if err == nil {
			err = detached.attach()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("making %s read-only: %w", path, err)
		}
	}
	if !wholeRoot {
		return nil
	}
	err := unix.MountSetattr(unix.AT_FDCWD, "/", 0, &readOnly)
	if err != nil {
		return fmt.Errorf("making the root read-only: %w", err)
	}
	return nil
}
