// Package checkout knows the repository around a folder: its root, its commit, and what is checked in.
package checkout

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the root of the checkout around the folder, or without one that of the Go module, or "".
func Root(folder string) string {
	folder, _ = filepath.Abs(folder) // without a current folder there is no root
	for _, marker := range []string{".git", "go.mod"} {
		for at := folder; at != filepath.Dir(at); at = filepath.Dir(at) {
			_, err := os.Stat(filepath.Join(at, marker))
			if err == nil {
				return at
			}
		}
	}
	return ""
}

// git returns the command's output, which is empty without git or outside a repository.
func git(folder string, args ...string) string {
	output, err := exec.Command("git", append([]string{"--no-optional-locks", "-C", folder}, args...)...).Output()
	if err != nil {
		return ""
	}
	return string(output)
}

// Commit returns the commit that is checked out, or "".
func Commit(folder string) string {
	return strings.TrimSpace(git(folder, "rev-parse", "--verify", "HEAD"))
}

// Changes returns how the tracked files differ from that commit.
func Changes(folder string) string {
	return git(folder, "diff-index", "--patch", "--full-index", "HEAD")
}

// Mentioning returns the tracked YAML and JSON files that hold all of the words.
func Mentioning(folder string, words []string) []string {
	root := Root(folder)
	if root == "" || len(words) == 0 {
		return nil
	}
	args := []string{"grep", "--files-with-matches", "--null", "--fixed-strings", "--all-match"}
	for _, word := range words {
		args = append(args, "-e", word)
	}
	var files []string
	for name := range strings.SplitSeq(git(root, append(args, "--", "*.yaml", "*.yml", "*.json")...), "\x00") {
		if name != "" {
			files = append(files, filepath.Join(root, name))
		}
	}
	return files
}

// Portable returns a path as Locate finds it in any checkout, which is from the root where that is possible.
func Portable(path string) string {
	absolute, _ := filepath.Abs(path)
	fromRoot, err := filepath.Rel(Root("."), absolute)
	if err != nil || !filepath.IsLocal(fromRoot) {
		return path
	}
	found, _ := filepath.Abs(Locate(fromRoot))
	if found != absolute {
		return path // the current folder has another file of that name
	}
	return fromRoot
}

// Locate returns a path that is missing from the current folder as it is from the checkout's root, if it is there.
func Locate(path string) string {
	_, err := os.Lstat(path)
	root := Root(".")
	if err == nil || root == "" || !filepath.IsLocal(path) {
		return path
	}
	_, err = os.Lstat(filepath.Join(root, path))
	if err != nil {
		return path
	}
	return filepath.Join(root, path)
}
