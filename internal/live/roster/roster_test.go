package roster

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestParseMembers(t *testing.T) {
	for text, want := range map[string]string{
		"1=127.0.0.1:1": "1=127.0.0.1:1",
		"2 = LocalHost:07002 , 1=:7001,3=[::1]:3,": "1=127.0.0.1:7001,2=localhost:7002,3=[::1]:3",
	} {
		if members, err := ParseMembers(text); err != nil || FormatMembers(members) != want {
			t.Errorf("%q gives %v, %v", text, members, err)
		}
	}
	for text, want := range map[string]string{
		",":                    "no server",
		"localhost:1":          "ID=HOST:PORT",
		"65=localhost:1":       "from 1 to 64",
		"1=localhost":          "HOST:PORT",
		"1=localhost:0":        "HOST:PORT",
		"1=localhost:70000":    "HOST:PORT",
		"1=http://localhost:1": "HOST:PORT",
		"1=0.0.0.0:1":          "others can reach",
		"1=:1,1=:2":            "of its own",
	} {
		if _, err := ParseMembers(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// This is text alone: nothing is dialled or looked up.
func TestOnlyLoopbackGoesInTheClear(t *testing.T) {
	for address, clear := range map[string]bool{
		"127.0.0.1:1": true, "127.8.9.1:1": true, "[::1]:1": true, "localhost:1": true,
		"192.0.2.1:1": false, "a.example:1": false, "localhost.example:1": false, "0.0.0.0:1": false, ":1": false,
	} {
		if _, err := newDialer(address, nil, 1); errors.Is(err, ErrNeedsTLS) == clear {
			t.Errorf("%s gives %v", address, err)
		}
	}
}

func TestRostersOnlyGrow(t *testing.T) {
	founders := []Member{{1, "localhost:1", ""}, {2, "localhost:2", ""}}
	first := Found(slices.Clone(founders))
	want := []Member{founders[0], {2, "localhost:2", "two"}, {4, "localhost:4", "four"}}
	second, grew := first.With(want[2], want[1])
	if !grew || !slices.Equal(second.Members, want) || !slices.Equal(first.Members, founders) {
		t.Errorf("%v became %v", first, second)
	}
	if third, grew := second.With(Member{2, "localhost:2", "wiped"}, Member{4, "localhost:5", "four"}, founders[1]); grew {
		t.Errorf("%v became %v", second, third)
	}
}

func TestDecodeRefusesWhatItCannotTrust(t *testing.T) {
	for _, text := range []string{"", "{}", `{"version":2}`, `{"version":1,"members":[{"id":65,"address":"localhost:1"}]}`} {
		if _, err := Decode([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
