package roster

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/raftlab/raftlab/raftapi"
)

const formatVersion = 1

// A Roster is what one server or client knows of its cluster. It is that one's
// greeting on every connection, and a server keeps it with its data. The zero
// value belongs to a newcomer, whom any server greets.
type Roster struct {
	Version  int         `json:"version"`
	Cluster  string      `json:"cluster"`
	Founders raftapi.Set `json:"founders"` // by Raft's ids
	Self     Member      `json:"self"`     // zero for a client
	// Members lacks Self until that server has been added. It is never modified in place.
	Members []Member `json:"members"`
}

// Found returns the roster of a new cluster. Each founder arrives at the same.
func Found(founders []Member) Roster {
	name := sha256.Sum256([]byte(FormatMembers(founders)))
	r := Roster{Cluster: fmt.Sprintf("%x", name[:6]), Members: founders}
	for _, m := range founders {
		r.Founders |= raftapi.SetOf(m.ID - 1)
	}
	return r
}

// Encode returns the roster as it is sent and stored.
func (r Roster) Encode() []byte {
	r.Version = formatVersion
	text, _ := json.Marshal(r) // it holds only numbers and strings
	return text
}

// Decode is the inverse of [Roster.Encode].
func Decode(text []byte) (r Roster, err error) {
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("its roster is unreadable: %w", err)
	}
	if r.Version != formatVersion {
		return r, fmt.Errorf("its roster has format %d, and this program reads format %d", r.Version, formatVersion)
	}
	for _, m := range r.Members {
		if _, err := ParseMember(m.String()); err != nil {
			return r, fmt.Errorf("in its roster, %w", err)
		}
	}
	return r, nil
}

// Member returns the member with the given id, or the zero Member.
func (r Roster) Member(id int) Member {
	if i := slices.IndexFunc(r.Members, func(m Member) bool { return m.ID == id }); i >= 0 {
		return r.Members[i]
	}
	return Member{}
}

// Describe names the cluster, and its founders, by whom people know it.
func (r Roster) Describe() string {
	founders := slices.DeleteFunc(slices.Clone(r.Members), func(m Member) bool { return !r.Founders.Has(m.ID - 1) })
	return fmt.Sprintf("cluster %s (founded as %s)", r.Cluster, FormatMembers(founders))
}

// ErrOtherCluster means that two rosters are not of one cluster.
var ErrOtherCluster = errors.New("another cluster")

// Recognise returns an error if the owner of other is not who r takes it for.
func (r Roster) Recognise(other Roster) error {
	known, claimed := r.Member(other.Self.ID), other.Self
	switch {
	case other.Cluster != r.Cluster:
		return fmt.Errorf("%s is %w than %s", other.Describe(), ErrOtherCluster, r.Describe())
	case known.ID == 0:
		return nil
	case known.Address != claimed.Address:
		return fmt.Errorf("the id %d belongs to the server at %s, and an id is never used again", known.ID, known.Address)
	case known.Folder != "" && known.Folder != claimed.Folder:
		// It would have forgotten its votes, and writes that count on its copy.
		return fmt.Errorf("the cluster knows server %d by another data folder than the one it has now. "+
			"If that folder is lost, remove server %[1]d and add one with a new id", known.ID)
	}
	return nil
}

// With returns the roster with what it lacks of members, and whether that is anything.
func (r Roster) With(members ...Member) (_ Roster, grew bool) {
	for _, m := range members {
		known := r.Member(m.ID)
		if known.ID == 0 || known.Address == m.Address && known.Folder == "" && m.Folder != "" {
			r.Members = slices.DeleteFunc(slices.Clone(r.Members), func(other Member) bool { return other == known })
			r.Members, grew = append(r.Members, m), true
			sortByID(r.Members)
		}
	}
	return r, grew
}
