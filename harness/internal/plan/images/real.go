package images

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

const withoutTools = "a real node lacks this machine's tools; give an archive, or pull"

// CheckForRealNodes says why a local build or host cannot be made an image, or is nil.
func CheckForRealNodes(p *plan.Plan, mapped scenario.Image) error {
	if mapped.Host || len(mapped.Run) > 0 && !strings.Contains(mapped.Run[0], "/") {
		return errors.New(withoutTools)
	}
	if len(Commands(p, mapped)) > 0 {
		return errors.New("an image that Tardy makes for a real node has only one command; give an archive")
	}
	build, err := Build(p, mapped)
	if err != nil || len(mapped.Run) == 0 {
		return err
	}
	for i, word := range build {
		info, err := os.Stat(word)
		if err == nil && info.IsDir() && word != mapped.Run[i] {
			return fmt.Errorf("its argument %s is a folder, and only files are put into the image; give an archive", mapped.Run[i])
		}
	}
	file, err := elf.Open(build[0])
	if err != nil {
		return fmt.Errorf("%s is no executable for Linux, and %s", mapped.Run[0], withoutTools)
	}
	return file.Close()
}

// AdaptToRealNodes changes a pod so that a real kubelet runs what the plan maps its images to. A second call changes
// nothing more. The images keep their names, since operators compare those with what they have asked for.
func AdaptToRealNodes(p *plan.Plan, spec *corev1.PodSpec) error {
	var problems []error
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			key := Match(p.Images, c.Image)
			if key == "" {
				continue
			}
			c.ImagePullPolicy = corev1.PullNever
			build, err := Build(p, p.Images[key])
			if len(build) > 0 && err == nil {
				err = adaptCommands(c, image.Entrypoint(build))
				avoidRoot(c, cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{}))
			}
			if err != nil {
				problems = append(problems, p.Errorf("images."+key, "the %s cluster cannot do this for the container %s: %v", p.Cluster.Type, c.Name, err))
			}
		}
	}
	return errors.Join(problems...)
}

// adaptCommands puts the build in the places that it takes on the embedded cluster. Its image has nothing else to run.
func adaptCommands(c *corev1.Container, build []string) error {
	machineHas := func(name string) bool { return MachineHas(os.Getenv("PATH"), name) }
	written := c.Command
	adapt := func(command *[]string, adapted []string) error {
		if (*command)[0] != build[0] {
			*command = adapted
		}
		if (*command)[0] != build[0] {
			return fmt.Errorf("it runs %s, and %s", filepath.Base(adapted[0]), withoutTools)
		}
		return nil
	}
	var problems []error
	if len(written) > 0 {
		problems = append(problems, adapt(&c.Command, BuildCommand(build, written, nil, machineHas)))
	}
	for _, action := range execActions(c) {
		problems = append(problems, adapt(&action.Command, HandlerCommand(build, written, action.Command, machineHas)))
	}
	return cmp.Or(problems...)
}

// execActions returns those of the container's probes and hooks that run a command.
func execActions(c *corev1.Container) []*corev1.ExecAction {
	var actions []*corev1.ExecAction
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		actions = append(actions, ptr.Deref(probe, corev1.Probe{}).Exec)
	}
	hooks := ptr.Deref(c.Lifecycle, corev1.Lifecycle{})
	for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
		actions = append(actions, ptr.Deref(hook, corev1.LifecycleHandler{}).Exec)
	}
	return slices.DeleteFunc(actions, func(action *corev1.ExecAction) bool { return action == nil || len(action.Command) == 0 })
}

// avoidRoot gives a user to a container that may not be root, since the image of a build names none.
func avoidRoot(c *corev1.Container, pod *corev1.PodSecurityContext) {
	own := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	if ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false) && cmp.Or(own.RunAsUser, pod.RunAsUser) == nil {
		own.RunAsUser = new(int64(UsualUser))
		c.SecurityContext = own
	}
}
