package raftapi

import "fmt"

// A Configuration says whose votes and copies count. A change from the voters
// old to the voters new is a sequence of log entries:
//
//	{Voters: old, Next: new}               new servers catch up as learners
//	{Voters: old, Next: new, Joint: true}  decisions need a majority of each set
//	{Voters: new}                          the change is over
//
// The first is needed only when there are new servers, and is followed by
// {Voters: old} if the leader gives up on them.
type Configuration struct {
	Voters Set
	Next   Set  // the voters after the change; empty when there is no change
	Joint  bool // whether Next votes too
}

// Changing reports whether the configuration is a step of an unfinished change.
func (c Configuration) Changing() bool { return c.Next != 0 }

// Members returns the servers that receive the log.
func (c Configuration) Members() Set { return c.Voters | c.Next }

// Learners returns the members that count toward no majority.
func (c Configuration) Learners() Set {
	if c.Joint {
		return 0
	}
	return c.Next &^ c.Voters
}

// Voting returns the members that count toward some majority.
func (c Configuration) Voting() Set { return c.Members() &^ c.Learners() }

func (c Configuration) String() string {
	switch {
	case c.Joint:
		return fmt.Sprintf("voters %v jointly with %v", c.Voters, c.Next)
	case c.Changing():
		return fmt.Sprintf("voters %v preparing for %v", c.Voters, c.Next)
	default:
		return fmt.Sprintf("voters %v", c.Voters)
	}
}
