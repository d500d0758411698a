package kvclient

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/internal/live/server"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/raftapi"
)

// Two reasons to refuse a change of members.
var (
	ErrNotRunning = errors.New("a new server must be running, with --join, before it is added")
	ErrWouldStall = errors.New("the cluster would stop, as no majority of the remaining voters answers")
)

// AddMember makes a server a voter, once it has caught up. It must be running at
// address, started with --join. Like the other changes, this one may still come
// about after ctx has ended, and is safe to ask for again.
func (c *Client) AddMember(ctx context.Context, id int, address string) error {
	admin, err := c.admin()
	if err != nil {
		return err
	}
	member, err := c.interview(ctx, id, address)
	if err != nil {
		return err
	}
	if err := c.claimID(ctx, member); err != nil {
		return err
	}
	c.book.Add(member)
	c.book.Gossip(ctx)
	return admin.ChangeMembers(ctx, []int{id - 1}, nil)
}

// interview checks that the server at address is the one that was meant.
func (c *Client) interview(ctx context.Context, id int, address string) (roster.Member, error) {
	address, err := c.parseAddress(address)
	if err != nil {
		return roster.Member{}, err
	}
	answers, failures := roster.Inquire(ctx, []string{address}, c.credentials)
	if len(answers) == 0 {
		return roster.Member{}, fmt.Errorf("%w:\n%w", ErrNotRunning, failures[0])
	}
	if self := answers[0].Self; self.ID != id {
		return roster.Member{}, fmt.Errorf("the server at %s has the id %d, not %d", address, self.ID, id)
	}
	return answers[0].Self, c.book.Roster().Recognise(answers[0])
}

// claimID has the store itself decide between two servers that want one id, before
// any roster lists either.
func (c *Client) claimID(ctx context.Context, m roster.Member) error {
	key, claim := reservedPrefix+"member/"+strconv.Itoa(m.ID), m.Address+" "+m.Folder
	if _, err := c.do(ctx, kvapi.Op{Kind: kvapi.CompareAndSwap, Key: key, Value: claim}); err != nil {
		return err
	}
	holder, err := c.do(ctx, kvapi.Op{Kind: kvapi.Get, Key: key})
	if err == nil && holder.Value != claim {
		err = fmt.Errorf("the id %d belongs to another server, and an id is never used again", m.ID)
	}
	return err
}

// RemoveMember retires a voter. Its process can be stopped afterwards.
func (c *Client) RemoveMember(ctx context.Context, id int) error {
	admin, err := c.adminOf(ctx, id)
	if err != nil {
		return err
	}
	if err := c.checkQuorumWithout(ctx, id); err != nil {
		return err
	}
	return admin.ChangeMembers(ctx, nil, []int{id - 1})
}

// checkQuorumWithout matters because a change that has begun cannot be called off.
func (c *Client) checkQuorumWithout(ctx context.Context, id int) error {
	remaining, running := 0, 0
	for _, s := range c.Status(ctx) {
		if s.Voter && s.ID != id {
			remaining++
			if s.Problem == "" {
				running++
			}
		}
	}
	if remaining > 0 && running <= remaining/2 {
		return ErrWouldStall
	}
	return nil
}

// TransferLeadership makes a voter the leader.
func (c *Client) TransferLeadership(ctx context.Context, id int) error {
	admin, err := c.adminOf(ctx, id)
	if err != nil {
		return err
	}
	return admin.TransferLeadership(ctx, id-1)
}

func (c *Client) admin() (kvapi.Admin, error) {
	admin, ok := c.newClerk().(kvapi.Admin)
	if !ok {
		return nil, fmt.Errorf("%w: this tree's clerk cannot change members or leaders", errors.ErrUnsupported)
	}
	return admin, nil
}

// adminOf is admin, for a change that concerns a member.
func (c *Client) adminOf(ctx context.Context, id int) (kvapi.Admin, error) {
	if c.book.Roster().Member(id).ID == 0 {
		c.book.Gossip(ctx)
	}
	if c.book.Roster().Member(id).ID == 0 {
		return nil, fmt.Errorf("server %d: %w", id, raftapi.ErrUnknownServer)
	}
	return c.admin()
}

// statusTime is how long a server has to give its status.
const statusTime = time.Second

// A Role is what a server does, as far as Status can tell.
type Role string

// The roles.
const (
	Leader      Role = "leader"
	Follower    Role = "follower"
	Learner     Role = "learner" // it is catching up, to become a voter
	Removed     Role = "removed"
	Unreachable Role = "unreachable"
)

// A ServerStatus describes one server. Only ID, Address and Voter are known of one
// that did not answer.
type ServerStatus struct {
	ID            int    `json:"id"`
	Address       string `json:"address"`
	Role          Role   `json:"role"`
	Voter         bool   `json:"voter"`
	Term          int    `json:"term"`
	LogBytes      int    `json:"log_bytes"`
	SnapshotBytes int    `json:"snapshot_bytes"`
	Problem       string `json:"problem,omitempty"` // why it did not answer
}

// Status asks every server for its own view, so it works without a leader. It
// leaves out servers that were removed and do not answer.
func (c *Client) Status(ctx context.Context) []ServerStatus {
	known := c.book.Roster()
	views, problems := c.askAll(ctx, known.Members)
	if len(c.book.Roster().Members) > len(known.Members) {
		return c.Status(ctx)
	}
	var newest server.Status
	for _, view := range views {
		if view.Term > newest.Term || view.Term == newest.Term && view.Leads {
			newest = view
		}
	}
	config := newest.Configuration
	if config.Voters == 0 {
		config.Voters = known.Founders
	}

	var all []ServerStatus
	for i, m := range known.Members {
		view := views[i]
		s := ServerStatus{m.ID, m.Address, Follower, config.Voting().Has(m.ID - 1), view.Term, view.LogBytes, view.SnapshotBytes, ""}
		switch member := config.Members().Has(m.ID - 1); {
		case problems[i] != nil && !member:
			continue
		case problems[i] != nil:
			s.Role, s.Problem = Unreachable, problems[i].Error()
		case !member:
			s.Role = Removed
		case view.Leads:
			s.Role = Leader
		case !s.Voter:
			s.Role = Learner
		}
		all = append(all, s)
	}
	return all
}

func (c *Client) askAll(ctx context.Context, members []roster.Member) ([]server.Status, []error) {
	ctx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	views, problems := make([]server.Status, len(members)), make([]error, len(members))
	var calls sync.WaitGroup
	for i, m := range members {
		calls.Go(func() { views[i], problems[i] = c.ask(ctx, m.ID) })
	}
	calls.Wait()
	return views, problems
}

// ask keeps trying only while a connection is being made.
func (c *Client) ask(ctx context.Context, id int) (view server.Status, err error) {
	for end := c.book.Route(id); ctx.Err() == nil; time.Sleep(statusTime / 20) {
		if end.CallContext(ctx, server.StatusMethod, true, &view) == nil {
			return view, nil
		}
		if err := c.book.Problem(id); err != nil {
			return view, err
		}
	}
	return view, errors.New("it does not answer")
}
