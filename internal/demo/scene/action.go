// Package scene is the vocabulary of the classroom demo: the actions that a
// lecturer takes, the recordings that they add up to, and the frames that show a
// cluster at one instant. The command, the simulated run and the page all speak it.
//
// Servers are numbered from 1, as in the paper's figures, so 0 means none.
package scene

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Millis is simulated time.
type Millis int64

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

func (m Millis) String() string { return fmt.Sprintf("%.3f s", m.Duration().Seconds()) }

// Tick is the grain of time: a run stops, and actions happen, only at its multiples.
const Tick Millis = 5

// Limits of an action.
const (
	MaxServers     = 9
	MaxKeyLength   = 8
	MaxValueLength = 12
	MinDelay       = 5
	MaxDelay       = 500
)

// DefaultDelay is long enough to watch a message travel, and short beside any timeout.
const DefaultDelay = 20

// A Verb says what an Action does.
type Verb string

// The comments name the fields of Action that a verb takes.
const (
	Partition Verb = "partition" // Groups; a server in none is alone
	Cut       Verb = "cut"       // Server, To, OneWay
	Mend      Verb = "mend"      // Server, To
	Heal      Verb = "heal"
	SetLoss   Verb = "loss"  // Amount, in percent
	SetDelay  Verb = "delay" // Amount, in milliseconds

	Drop    Verb = "drop"    // Message
	Hold    Verb = "hold"    // Message
	Release Verb = "release" // Message

	Crash    Verb = "crash"    // Server
	Restart  Verb = "restart"  // Server
	Pause    Verb = "pause"    // Server
	Resume   Verb = "resume"   // Server
	Timeout  Verb = "timeout"  // Server: its clock races until it stands for election
	Freeze   Verb = "freeze"   // Server: its clock all but stops, until it is thawed or leads
	Thaw     Verb = "thaw"     // Server
	Snapshot Verb = "snapshot" // Server

	Write  Verb = "write"  // Server, Key, Value
	Append Verb = "append" // Server, Key, Value
	Read   Verb = "read"   // Server, Key
	Peek   Verb = "peek"   // Server, Key: an unsafe read of the server's own copy

	Members  Verb = "members"  // Voters, after the change
	Transfer Verb = "transfer" // Server, the next leader
)

// An Action is one thing done to a cluster.
type Action struct {
	At Millis `json:"at"`
	Do Verb   `json:"do"`

	Server  int     `json:"server,omitzero"`
	To      int     `json:"to,omitzero"`
	OneWay  bool    `json:"oneWay,omitzero"`
	Groups  [][]int `json:"groups,omitzero"`
	Voters  []int   `json:"voters,omitzero"`
	Message int     `json:"message,omitzero"`
	Amount  int     `json:"amount,omitzero"`
	Key     string  `json:"key,omitempty"`
	Value   string  `json:"value,omitempty"`
}

// Check says what is wrong with an action, whatever state a cluster is in.
func (a Action) Check() error {
	if err := a.checkFields(); err != nil {
		return fmt.Errorf("cannot do %.20q: %w", a.Do, err)
	}
	return nil
}

func (a Action) checkFields() error {
	switch a.Do {
	case Heal:
		return nil
	case Partition:
		if len(a.Groups) == 0 || len(a.Groups) > MaxServers {
			return fmt.Errorf("it needs from 1 to %d groups", MaxServers)
		}
		return checkServers(slices.Concat(a.Groups...)...)
	case Cut, Mend:
		return checkServers(a.Server, a.To)
	case SetLoss:
		return checkRange("the percentage", a.Amount, 0, 100)
	case SetDelay:
		return checkDelay(a.Amount)
	case Drop, Hold, Release:
		if a.Message < 1 {
			return errors.New("it needs a message's number")
		}
		return nil
	case Crash, Restart, Pause, Resume, Timeout, Freeze, Thaw, Snapshot, Transfer:
		return checkServers(a.Server)
	case Write, Append:
		return errors.Join(checkServers(a.Server), checkText("a key", a.Key, MaxKeyLength), checkText("a value", a.Value, MaxValueLength))
	case Read, Peek:
		return errors.Join(checkServers(a.Server), checkText("a key", a.Key, MaxKeyLength))
	case Members:
		if len(a.Voters) == 0 {
			return errors.New("a cluster needs at least one server")
		}
		return checkServers(a.Voters...)
	}
	return errors.New("there is no such action")
}

func checkServers(ids ...int) error {
	for i, id := range ids {
		if err := checkRange("a server's number", id, 1, MaxServers); err != nil {
			return err
		}
		if slices.Contains(ids[:i], id) {
			return fmt.Errorf("it names server %d twice", id)
		}
	}
	return nil
}

func checkDelay(delay int) error {
	return checkRange("the delay in milliseconds", delay, MinDelay, MaxDelay)
}

func checkRange(what string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%s is from %d to %d, not %d", what, least, most, n)
	}
	return nil
}

// checkText keeps out what a terminal would obey.
func checkText(what, text string, longest int) error {
	if n := utf8.RuneCountInString(text); n == 0 || n > longest {
		return fmt.Errorf("%s has from 1 to %d characters, not %d", what, longest, n)
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s cannot hold a control character", what)
	}
	return nil
}
