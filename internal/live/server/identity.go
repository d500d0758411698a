package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/live/roster"
)

const (
	// inquiryTime is how long a starting server waits for peers that may all be down.
	inquiryTime = 500 * time.Millisecond
	joinTime    = 10 * time.Second
)

// identify returns the server's roster, from the label of its folder if that has
// one. It refuses a folder that is not this server's.
func identify(ctx context.Context, config Config, label []byte) (own roster.Roster, err error) {
	var others []string
	for _, peer := range config.Peers {
		if peer.ID != config.ID {
			others = append(others, peer.Address)
		}
	}
	isNew := len(label) == 0
	if isNew {
		own, err = newRoster(ctx, config, others)
	} else if own, err = storedRoster(config, label); err != nil {
		err = fmt.Errorf("%s: %w", config.Dir, err)
	}
	if err != nil {
		return own, err
	}

	// Every connection is checked too. Asking now lets a mistake stop the server.
	ctx, cancel := context.WithTimeout(ctx, inquiryTime)
	defer cancel()
	answers, _ := roster.Inquire(ctx, others, config.TLS)
	for _, other := range answers {
		switch err := other.Recognise(own); {
		case err == nil:
		case other.Cluster == own.Cluster && own.Recognise(other) != nil:
			return own, fmt.Errorf("either %s or the folder that server %d runs on belongs to %w, which had the same addresses",
				config.Dir, other.Self.ID, roster.ErrOtherCluster)
		case !errors.Is(err, roster.ErrOtherCluster):
			return own, fmt.Errorf("%s is refused by server %d: %w", config.Dir, other.Self.ID, err)
		case isNew: // later on, a retired member's address may well go to another cluster
			return own, fmt.Errorf("the server at %s is in %w, %s\nAll founders need the same --peers, and a later server needs --join",
				other.Self.Address, roster.ErrOtherCluster, other.Describe())
		}
	}
	return own, nil
}

func newRoster(ctx context.Context, config Config, others []string) (own roster.Roster, err error) {
	self := config.self()
	self.Folder = rand.Text()
	if !config.Join {
		own, _ = roster.Found(config.Peers).With(self)
		own.Self = self
		return own, nil
	}

	if len(others) == 0 {
		return own, errors.New("to join, --peers must also name a server of the cluster")
	}
	ctx, cancel := context.WithTimeout(ctx, joinTime)
	defer cancel()
	if own, err = roster.Discover(ctx, others, config.TLS); err != nil {
		return own, fmt.Errorf("cannot join: %w", err)
	}
	if taken := own.Member(self.ID); taken.ID != 0 {
		return own, fmt.Errorf("cannot join: the cluster has had a server %v, and an id is never used again", taken)
	}
	own.Self = self
	return own, checkPeers(config, own)
}

func storedRoster(config Config, label []byte) (roster.Roster, error) {
	own, err := roster.Decode(label)
	if err != nil {
		return own, err
	}
	if own.Self.ID != config.ID {
		return own, fmt.Errorf("it is the folder of server %d, not of server %d", own.Self.ID, config.ID)
	}
	if err := checkPeers(config, own); err != nil {
		return own, fmt.Errorf("it is the folder of %w, or --peers has changed: %w", roster.ErrOtherCluster, err)
	}
	return own, nil
}

// checkPeers compares the command line with a roster. A peer that the roster lacks
// may think itself a founder, and would start a second cluster beside this one.
func checkPeers(config Config, own roster.Roster) error {
	own, _ = own.With(own.Self)
	for _, peer := range config.Peers {
		switch known := own.Member(peer.ID); {
		case known.ID == 0 && !config.Join:
			return fmt.Errorf("%s has no server %d. Servers learn of new members by themselves", own.Describe(), peer.ID)
		case known.ID != 0 && known.Address != peer.Address:
			return fmt.Errorf("%s has server %d at %s, not at %s", own.Describe(), peer.ID, known.Address, peer.Address)
		}
	}
	return nil
}
