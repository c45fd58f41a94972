package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// Workloads returns the workloads of the setup and the apply steps.
func (in *Inputs) Workloads() []manifest.Workload {
	return manifest.Workloads(in.manifests.All(), in.catalog)
}

// mayInstallMore reports whether an operator, a gate or a chart may install what the manifests do not show.
func (in *Inputs) mayInstallMore(p *plan.Plan) bool {
	return !p.Roles().OnlySystem() || in.needsCluster()
}

// NamedImages returns the images of the manifests' containers, and the mapped ones that they name in another place,
// as an operator's arguments or a custom resource do.
func (in *Inputs) NamedImages(p *plan.Plan) []string {
	named := manifest.Images(in.Workloads())
	for item := range in.manifests.All() {
		if item.GetKind() == object.CRDs.Kind || item.GetKind() == object.Secrets.Kind {
			continue
		}
		encoded, _ := item.MarshalJSON() // it was read from JSON
		for _, word := range imageLike.FindAllString(string(encoded), -1) {
			if !slices.Contains(named, word) && images.Match(p.Images, word) != "" {
				named = append(named, word)
			}
		}
	}
	return named
}

// imageLike matches a name with a tag or a digest.
var imageLike = regexp.MustCompile(`[a-z0-9][\w./-]*(:\d+/[\w./-]+)?(:\w[\w.-]*|@sha256:\w+)+`)

func (in *Inputs) checkImages(p *plan.Plan) error {
	if len(p.Images) == 0 {
		return nil
	}
	if !p.Can(capability.StandInKubelet) && !p.Can(capability.RealNodes) {
		return p.Errorf("images", "the %s cluster cannot do this: its nodes get their images by themselves", p.Cluster.Type)
	}
	var problems []error
	if p.Can(capability.StandInKubelet) && container.Available() != nil {
		problems = append(problems, p.Errorf("images", "%v", container.Available()))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Images)) {
		err := checkImage(p, p.Images[key])
		if err == nil && p.Can(capability.RealNodes) {
			err = images.CheckForRealNodes(p, p.Images[key])
			if err != nil {
				err = fmt.Errorf("the %s cluster cannot do this: %w", p.Cluster.Type, err)
			}
		}
		if err != nil {
			problems = append(problems, p.Errorf("images."+key, "%v", err))
		}
	}
	if len(problems) == 0 && p.Can(capability.RealNodes) {
		for _, w := range in.Workloads() {
			problems = append(problems, images.AdaptToRealNodes(p, w.Pod.Spec.DeepCopy()))
		}
	}
	if !in.mayInstallMore(p) {
		problems = append(problems, images.Unused(p, in.NamedImages(p)))
	}
	return errors.Join(append(problems, in.checkContainers(p))...)
}

func checkExists(path string) error {
	_, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %s", path, input.Reason(err))
	}
	return nil
}

func checkImage(p *plan.Plan, mapped scenario.Image) error {
	for _, path := range slices.Sorted(maps.Values(mapped.Files)) {
		err := checkExists(p.Path(path))
		if err != nil {
			return err
		}
	}
	switch {
	case mapped.Pull:
		return nil
	case mapped.Archive != "":
		return checkExists(p.Path(mapped.Archive))
	case mapped.Host:
		return nil
	case mapped.Go != "":
		return images.CheckGo(p, mapped.Go)
	}
	info, err := os.Stat(p.Path(mapped.Run[0]))
	if err == nil && info.IsDir() && strings.Contains(mapped.Run[0], "/") {
		return fmt.Errorf("%s is a folder; give an executable, or for an OCI layout write {archive: %[1]s}", mapped.Run[0])
	}
	build, err := images.Build(p, mapped)
	if err != nil {
		return err
	}
	return errors.Join(checkLinux(build[0]), checkLineEndings(build[0], false))
}

func (in *Inputs) checkContainers(p *plan.Plan) error {
	var problems []error
	for _, w := range in.Workloads() {
		for _, c := range slices.Concat(w.Pod.Spec.InitContainers, w.Pod.Spec.Containers) {
			key := images.Match(p.Images, c.Image)
			several := images.Commands(p, p.Images[key])
			switch {
			case p.Images[key].Host && len(c.Command)+len(c.Args) == 0:
				problems = append(problems, p.Errorf("images."+key, "the container %s of %s has no command to run; give an executable in place of host", c.Name, w.ID))
			case len(several) > 0 && images.InContainer(p, c.Image, c.Command).Host && !runsTool(c):
				problems = append(problems, p.Errorf("images."+key, "the container %s of %s has none of %s as its command; give the folder of the one that it runs",
					c.Name, w.ID, strings.Join(several, ", ")))
			}
		}
	}
	return errors.Join(problems...)
}

func runsTool(c corev1.Container) bool {
	return len(c.Command) > 0 && images.MachineHas(os.Getenv("PATH"), c.Command[0])
}

// programs returns the names of the plan's own programs, and of those in the manifests' pods.
func (in *Inputs) programs(p *plan.Plan) []string {
	known := slices.Collect(maps.Keys(p.Roles()))
	if !p.RunsPods() {
		return known
	}
	names := manifest.NewNames(p)
	for _, w := range in.Workloads() {
		if !images.AnyRuns(p, &w.Pod.Spec) {
			continue
		}
		known = append(known, names.Of(w.ID))
		for _, program := range manifest.Programs(p, names.Of(w.ID), &w.Pod.Spec) {
			known = append(known, cmp.Or(program.Alias, program.Name))
		}
	}
	slices.Sort(known)
	return slices.Compact(known)
}

// checkPodPrograms lets an unknown name pass if a program may yet create a workload of that name.
func (in *Inputs) checkPodPrograms(p *plan.Plan) error {
	if len(p.Images) == 0 {
		return nil // the scenario's own validation has seen all the programs
	}
	known := in.programs(p)
	var problems []error
	p.EachNamedProgram(func(path, name string) {
		if strings.HasSuffix(path, ".kubeconfig") && p.Roles()[name] == "" {
			problems = append(problems, p.Errorf(path, "only an operator or a gate has a kubeconfig, and %q is neither", name))
			return
		}
		if slices.Contains(known, name) || name == faultkind.APIServer && strings.HasSuffix(path, ".kill") {
			return
		}
		suggestion := input.Suggest(name, known)
		isSlip := strings.Contains(suggestion, "did you mean")
		if !in.mayInstallMore(p) && (isSlip || !in.grantsWorkloads()) {
			problems = append(problems, p.Errorf(path, "there is no program %q%s", name, suggestion))
		}
	})
	return errors.Join(problems...)
}

// HasProgram reports whether a name may stand for one of the plan's own programs, and returns those that are known.
func (in *Inputs) HasProgram(p *plan.Plan, name string) (bool, []string) {
	known := slices.DeleteFunc(in.programs(p), func(program string) bool { return p.Roles()[program] == plan.System })
	mayJoin := p.RunsPods() && (in.mayInstallMore(p) || in.grantsWorkloads()) && !strings.Contains(input.Suggest(name, known), "did you mean")
	return slices.Contains(known, name) || mayJoin, known
}

// grantsWorkloads reports whether the manifests may let a pod create other pods.
func (in *Inputs) grantsWorkloads() bool {
	for item := range in.manifests.All() {
		if slices.Contains([]string{"cluster-admin", "admin", "edit"}, object.Text(item.Object, "roleRef", "name")) {
			return true
		}
		for _, rule := range object.Items(item.Object, "rules") {
			if workloadRule.MatchString(fmt.Sprint(rule.Object["resources"])) && creatingRule.MatchString(fmt.Sprint(rule.Object["verbs"])) {
				return true
			}
		}
	}
	return false
}

var (
	workloadRule = regexp.MustCompile(`\*|pods|deployments|sets|jobs`)
	creatingRule = regexp.MustCompile(`\*|create|patch`)
)
