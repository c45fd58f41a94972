package plan

import (
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"os"
	"path/filepath"
	"strings"

	"github.com/tardy/tardy/harness/scenario"
)

// locate sets Folder for this machine, and Dir so that another checkout of the repository finds the same folder.
func (p *Plan) locate() error {
	own, err := filepath.Abs(filepath.Dir(p.File()))
	if err != nil {
		return err
	}
	if p.Dir == "" {
		p.Folder = own
		p.Dir = own
		root := checkout.Root(own)
		if root != "" {
			p.Dir, err = filepath.Rel(root, own)
		}
		return err
	}
	current, err := os.Getwd()
	if err != nil {
		return err
	}
	for _, root := range []string{checkout.Root(own), checkout.Root(current), current} {
		p.Folder = filepath.Join(root, p.Dir)
		if filepath.IsAbs(p.Dir) {
			p.Folder = p.Dir
		}
		info, err := os.Stat(p.Folder)
		if root != "" && err == nil && info.IsDir() {
			return nil
		}
	}
	// A plan from outside any repository has an absolute dir, which another machine lacks.
	if filepath.IsAbs(p.Dir) {
		p.Folder = current
		p.Dir = current
		return nil
	}
	return p.Errorf("dir", "there is no folder %s; run Tardy inside a checkout of the repository that the plan came from", p.Dir)
}

// Path returns a path of the scenario as this process can open it: relative to the current folder where that is short.
func (p *Plan) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(p.Folder, path)
	current, err := os.Getwd()
	if err == nil {
		relative, err := filepath.Rel(current, path)
		if err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// Source returns the scenario's file from its repository's root, or outside one as it was given.
func (p *Plan) Source() string {
	file, err := filepath.Abs(p.File())
	root := checkout.Root(filepath.Dir(file))
	if err == nil && root != "" && p.File() != "" {
		relative, err := filepath.Rel(root, file)
		if err == nil {
			return relative
		}
	}
	return p.File()
}

// FolderOf returns the folder that a program runs in.
func (p *Plan) FolderOf(program scenario.Program) string { return p.Absolute(program.Dir) }

// Absolute returns a path of the scenario from the root of this machine.
func (p *Plan) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Folder, path)
}

// Relative returns a path from the current folder as the scenario has to write it, always with a slash.
func (p *Plan) Relative(path string) string {
	absolute, _ := filepath.Abs(path) // reading the file reports what is wrong
	relative, err := filepath.Rel(p.Folder, absolute)
	if err != nil || filepath.IsAbs(path) {
		return absolute
	}
	if !strings.Contains(relative, "/") {
		return "./" + relative
	}
	return relative
}
