package roster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/raftlab/raftlab/internal/live/certs"
	"github.com/raftlab/raftlab/labrpc/tcp"
)

const (
	// stragglerTime is how long an inquiry waits for more answers once it has one.
	stragglerTime = 100 * time.Millisecond
	retryInterval = 100 * time.Millisecond
)

// newDialer is the one place where a connection's security is chosen. Id 0 is any server.
func newDialer(address string, credentials *certs.Credentials, id int) (tcp.Dialer, error) {
	if credentials == nil {
		return tcp.Dialer{Address: address}, CheckLoopback(address)
	}
	return tcp.Dialer{Address: address, TLS: credentials.ToServer(id)}, nil
}

// Inquire asks each address once, as a newcomer, for its server's roster. It
// returns those that it got, and for the other addresses, why not.
func Inquire(ctx context.Context, addresses []string, credentials *certs.Credentials) (answers []Roster, failures []error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rosters, problems := make([]Roster, len(addresses)), make([]error, len(addresses))
	var inquiries sync.WaitGroup
	for i, address := range addresses {
		inquiries.Go(func() {
			if rosters[i], problems[i] = inquire(ctx, address, credentials); problems[i] == nil {
				time.AfterFunc(stragglerTime, cancel)
			}
		})
	}
	inquiries.Wait()

	for i, problem := range problems {
		if problem == nil {
			answers = append(answers, rosters[i])
		} else {
			failures = append(failures, fmt.Errorf("  %s: %w", addresses[i], problem))
		}
	}
	return answers, failures
}

func inquire(ctx context.Context, address string, credentials *certs.Credentials) (Roster, error) {
	dialer, err := newDialer(address, credentials, 0)
	if err != nil {
		return Roster{}, err
	}
	dialer.Greeting = Roster{}.Encode
	greeting, err := dialer.Greet(ctx)
	if err != nil {
		return Roster{}, err
	}
	return Decode(greeting)
}

// Discover inquires until some address answers, and returns a client's roster. It
// gives up when ctx ends, or as soon as every address has turned it away.
func Discover(ctx context.Context, addresses []string, credentials *certs.Credentials) (Roster, error) {
	var problems error
	for {
		answers, failures := Inquire(ctx, addresses, credentials)
		if len(answers) > 0 {
			return combine(answers)
		}
		if problems == nil || ctx.Err() == nil {
			problems = errors.Join(failures...)
		}
		if !slices.ContainsFunc(failures, func(err error) bool { return !tcp.IsRefusal(err) }) {
			return Roster{}, fmt.Errorf("no server accepts this connection:\n%w", problems)
		}
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return Roster{}, &silenceError{ctx.Err(), problems}
		}
	}
}

func combine(answers []Roster) (Roster, error) {
	all := answers[0]
	for _, other := range answers[1:] {
		if other.Cluster != all.Cluster {
			return Roster{}, fmt.Errorf("%s is in %s, and %s in %w, %s",
				all.Self.Address, all.Describe(), other.Self.Address, ErrOtherCluster, other.Describe())
		}
		all, _ = all.With(other.Members...)
	}
	all.Self = Member{}
	return all, nil
}

// A silenceError says why no server answered before a context ended.
type silenceError struct{ ended, problems error }

func (e *silenceError) Error() string { return "no server answered:\n" + e.problems.Error() }
func (e *silenceError) Unwrap() error { return e.ended }
