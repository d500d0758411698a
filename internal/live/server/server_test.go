package server

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/labrpc"
)

// check opens no socket, so these addresses are only text.
func TestOtherAddressesNeedTLS(t *testing.T) {
	self := roster.Member{ID: 1, Address: "127.0.0.1:1"}
	for _, config := range []Config{
		{ID: 1, Peers: []roster.Member{self, {ID: 2, Address: "b.example:1"}}},
		{ID: 1, Peers: []roster.Member{self}, Listen: ":1"},
	} {
		if _, err := config.check(Solution{}); !errors.Is(err, roster.ErrNeedsTLS) {
			t.Errorf("%+v gives %v", config, err)
		}
	}
}

func TestOnlyPeersReachRaft(t *testing.T) {
	client := roster.Found([]roster.Member{{ID: 1, Address: "127.0.0.1:1", Folder: "a"}, {ID: 2, Address: "127.0.0.1:2", Folder: "b"}})
	own, peer := client, client
	own.Self, peer.Self = client.Members[0], client.Members[1]
	wiped, foreign := peer, peer
	wiped.Self.Folder, foreign.Cluster = "c", "other"
	d := &door{roster.NewBook(t.Context(), own, roster.Options{}), labrpc.NewServer(), labrpc.NewServer()}

	for _, tc := range []struct {
		greeting    roster.Roster
		certificate string
		handlers    *labrpc.Server
		refusal     string
	}{
		{roster.Roster{}, "client", d.forClients, ""},
		{client, "server-2", d.forClients, ""},
		{peer, "server-2", d.forPeers, ""},
		{peer, "client", nil, "not of server-2"},
		{wiped, "server-2", nil, "another data folder"},
		{foreign, "server-2", nil, "another cluster"},
	} {
		grant, err := d.admit(tc.greeting.Encode(), &x509.Certificate{Subject: pkix.Name{CommonName: tc.certificate}})
		if err == nil && grant.Handlers != tc.handlers || err != nil && (tc.refusal == "" || !strings.Contains(err.Error(), tc.refusal)) {
			t.Errorf("%+v gives %v", tc, err)
		}
	}
}
