package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
)

var actions = []action{
	{use: "get KEY", short: "Print the value of a key", least: 1, most: 1, run: get},
	{use: "put KEY VALUE", short: "Set the value of a key", least: 2, most: 2, takesValue: true, run: put},
	{use: "append KEY VALUE", short: "Add to the end of the value of a key", least: 2, most: 2, takesValue: true, run: appendTo},
	{use: "cas KEY OLD VALUE", short: `Set a key if it holds OLD; an absent key holds ""`, least: 3, most: 3, takesValue: true, run: swap},
	{use: "delete KEY", short: "Remove a key", least: 1, most: 1, run: deleteKey},
	{use: "list [PREFIX]", short: "Print the keys that start with PREFIX, and their values", most: 1, run: list},
	{use: "status", short: "Show each server's role, term and size", run: status},
	{use: "add ID=ADDR", short: "Add a server that was started with --join", least: 1, most: 1, changesCluster: true, timeout: addTimeout, run: add},
	{use: "remove ID", short: "Remove a server from the cluster", least: 1, most: 1, changesCluster: true, run: remove},
	{use: "transfer ID", short: "Make a server the leader", least: 1, most: 1, changesCluster: true, run: transfer},
}

// unless returns err or, if all went well but ok is false, the answer no.
func unless(ok bool, err error, format string, args ...any) error {
	if err == nil && !ok {
		return exitError{exitNo, fmt.Errorf(format, args...)}
	}
	return err
}

func get(ctx context.Context, s *session, args []string) error {
	value, present, err := s.Get(ctx, args[0])
	if present {
		s.value(kvapi.Pair{Key: args[0], Value: value})
	}
	return unless(present, err, "there is no key %q", args[0])
}

func put(ctx context.Context, s *session, args []string) error {
	return s.done(s.Put(ctx, args[0], args[1]))
}

func appendTo(ctx context.Context, s *session, args []string) error {
	return s.done(s.Append(ctx, args[0], args[1]))
}

func swap(ctx context.Context, s *session, args []string) error {
	swapped, err := s.CompareAndSwap(ctx, args[0], args[1], args[2])
	return s.done(unless(swapped, err, "%q does not hold %.100q, and is unchanged", args[0], args[1]))
}

func deleteKey(ctx context.Context, s *session, args []string) error {
	present, err := s.Delete(ctx, args[0])
	return s.done(unless(present, err, "there is no key %q", args[0]))
}

func list(ctx context.Context, s *session, args []string) error {
	for pair, err := range s.List(ctx, append(args, "")[0]) {
		if err != nil {
			return err
		}
		s.pair(pair)
	}
	return nil
}

func status(ctx context.Context, s *session, _ []string) error {
	servers := s.Status(ctx)
	s.servers(servers)
	if !slices.ContainsFunc(servers, func(s kvclient.ServerStatus) bool { return s.Role == kvclient.Leader }) {
		return exitError{exitNo, errors.New("no server leads")}
	}
	return nil
}

func add(ctx context.Context, s *session, args []string) error {
	m, err := roster.ParseMember(args[0])
	if err != nil {
		return err
	}
	return s.done(s.AddMember(ctx, m.ID, m.Address))
}

func remove(ctx context.Context, s *session, args []string) error {
	id, err := roster.ParseID(args[0])
	if err != nil {
		return err
	}
	return s.done(s.RemoveMember(ctx, id))
}

func transfer(ctx context.Context, s *session, args []string) error {
	id, err := roster.ParseID(args[0])
	if err != nil {
		return err
	}
	return s.done(s.TransferLeadership(ctx, id))
}
