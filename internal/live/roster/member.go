// Package roster knows which servers make up a real cluster, and where they are.
//
// Raft knows a server only by its index in a fixed slice of peers. So a real
// server gets a slot for every possible id, and a [Book] fills the slots as it
// learns of members. An id stands for one address and one data folder for ever.
// A roster therefore only grows, and two are merged by taking their union, which
// both ends of each new connection do.
package roster

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/raftapi"
)

// MaxID is the highest id. Ids start at 1, so each is one more than Raft's.
const MaxID = raftapi.MaxServers

// A Member is a server that belongs to a cluster, or once did.
type Member struct {
	ID      int    `json:"id"`
	Address string `json:"address"`
	// Folder is the random name that its data folder got when it was new. It is
	// empty for a founder that has not been heard from.
	Folder string `json:"folder,omitempty"`
}

func (m Member) String() string { return fmt.Sprintf("%d=%s", m.ID, m.Address) }

// ParseID reads a server's id.
func ParseID(text string) (int, error) {
	id, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || id < 1 || id > MaxID {
		return 0, fmt.Errorf("%q is not a server's id, which is a number from 1 to %d", text, MaxID)
	}
	return id, nil
}

// ParseMember reads ID=HOST:PORT.
func ParseMember(text string) (m Member, err error) {
	id, address, found := strings.Cut(text, "=")
	if !found {
		return m, fmt.Errorf("%q is not of the form ID=HOST:PORT, as 1=127.0.0.1:7001 is", text)
	}
	if m.ID, err = ParseID(id); err != nil {
		return m, err
	}
	m.Address, err = ParseAddress(address)
	return m, err
}

// ParseMembers reads members with commas between them, and sorts them by id.
func ParseMembers(text string) ([]Member, error) {
	var members []Member
	for _, item := range SplitList(text) {
		m, err := ParseMember(item)
		if err != nil {
			return nil, err
		}
		for _, other := range members {
			if other.ID == m.ID || other.Address == m.Address {
				return nil, fmt.Errorf("%v and %v: each server needs an id and an address of its own", other, m)
			}
		}
		members = append(members, m)
	}
	if len(members) == 0 {
		return nil, errors.New("it names no server")
	}
	sortByID(members)
	return members, nil
}

// FormatMembers is the inverse of [ParseMembers].
func FormatMembers(members []Member) string {
	items := make([]string, len(members))
	for i, m := range members {
		items[i] = m.String()
	}
	return strings.Join(items, ",")
}

// SplitList returns the items between commas, without blanks around them or empty ones.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func sortByID(members []Member) {
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
}

// ParseAddress checks that text is a HOST:PORT that can be dialled, and returns
// it in lower case. A missing host is 127.0.0.1.
func ParseAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(strings.ToLower(strings.TrimSpace(text)))
	number, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil || number == 0 || strings.ContainsAny(host, "/=, ") {
		return "", fmt.Errorf("%q is not of the form HOST:PORT, as 127.0.0.1:7001 is", text)
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsUnspecified() {
		return "", fmt.Errorf("%s is no server's address: give one that others can reach", text)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), strconv.FormatUint(number, 10)), nil
}

// ErrNeedsTLS means that an address cannot be used in the clear.
var ErrNeedsTLS = errors.New("is not a loopback address, so it needs mutual TLS: " +
	"make certificates with 'raftlab certs' and pass --tls")

// CheckLoopback returns [ErrNeedsTLS] unless address is on this machine. It looks up no name.
func CheckLoopback(address string) error {
	host, _, _ := net.SplitHostPort(address)
	if ip, err := netip.ParseAddr(host); host == "localhost" || err == nil && ip.IsLoopback() {
		return nil
	}
	return fmt.Errorf("%s %w", address, ErrNeedsTLS)
}
