package scene

import (
	"fmt"
	"strings"
)

var friends = [MaxServers]string{"Owl", "Fox", "Cat", "Bee", "Elk", "Ant", "Yak", "Hen", "Cod"}

// Name returns what a server is called.
func (s Setup) Name(id int) string {
	if s.Friends {
		return friends[id-1]
	}
	return fmt.Sprintf("S%d", id)
}

// Names lists servers for a sentence, as in "S1, S2 and S4".
func (s Setup) Names(ids ...int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = s.Name(id)
	}
	switch last := len(names) - 1; last {
	case -1:
		return "nobody"
	case 0:
		return names[0]
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}
