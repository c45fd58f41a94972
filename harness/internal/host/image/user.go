package image

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// User is whom a container runs as.
type User struct {
	UID, GID int
	Home     string
}

// HasNumericUser reports whether the image gives its user as a number.
func (i Image) HasNumericUser() bool {
	name, _, _ := strings.Cut(i.Config.User, ":")
	_, err := strconv.Atoi(name)
	return err == nil
}

// User returns the image's own user, as its files define that. An id or a group that is not nil takes its place.
func (i Image) User(id, group *int64) (User, error) {
	name, groupName, _ := strings.Cut(i.Config.User, ":")
	if id != nil {
		name = strconv.FormatInt(*id, 10)
		groupName = ""
	}
	if group != nil {
		groupName = strconv.FormatInt(*group, 10)
	}
	const idField, groupField, homeField = 2, 3, 5
	account := i.lookUp("etc/passwd", cmp.Or(name, "0"))
	user := User{Home: cmp.Or(account[homeField], "/")}
	var err error
	user.UID, err = strconv.Atoi(account[idField])
	if err != nil {
		return user, fmt.Errorf("the image's /etc/passwd has no user %q", name)
	}
	user.GID, err = strconv.Atoi(i.lookUp("etc/group", cmp.Or(groupName, account[groupField], "0"))[idField])
	if err != nil {
		return user, fmt.Errorf("the image's /etc/group has no group %q", groupName)
	}
	return user, nil
}

// lookUp returns the fields of the line that has the name or the number. Without such a line only the number's field
// is set, to what was asked for.
func (i Image) lookUp(file, wanted string) (fields [7]string) {
	located, _ := securejoin.SecureJoin(i.Root, file) // many images have no such file
	content, _ := os.ReadFile(located)
	for line := range strings.Lines(string(content)) {
		var found [7]string
		copy(found[:], strings.Split(strings.TrimSpace(line), ":"))
		if found[0] == wanted || found[2] == wanted {
			return found
		}
	}
	fields[2] = wanted
	return fields
}
