package demo

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// public is a loopback listener that claims another address, so that no test
// listens beyond this machine.
type public struct{ net.Listener }

func (p public) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: p.Listener.Addr().(*net.TCPAddr).Port}
}

// serve returns the address of a page that shows the lecturer's session, and the
// presenter's key if it is guarded.
func (l lecturer) serve(guarded bool) (address, key string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(l.t)
	address = "http://" + listener.Addr().String() + "/"
	if guarded {
		listener = public{listener}
	}
	server := NewServer(listener)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, l.Session) }()
	l.t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			l.t.Error(err)
		}
	})
	presenter, viewers := server.Links()
	if key = must(url.Parse(presenter))(l.t).Fragment; guarded && (key == "" || strings.Contains(strings.Join(viewers, " "), key)) {
		l.t.Fatalf("the links are %s and %s", presenter, viewers)
	}
	return address, key
}

func post(t *testing.T, address, body string, headers ...string) (status int, answer string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body)))(t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response := must(http.DefaultClient.Do(request))(t)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(t))
}

const crashS1 = `{"op": "act", "action": {"do": "crash", "server": 1}}`

func TestOtherSitesCannotCommand(t *testing.T) {
	l := newLecturer(t, must(reference())(t), five())
	address, _ := l.serve(false)
	for _, headers := range [][]string{
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"}, // another port of this machine
		{"Origin", "http://other.example"},
		{"Origin", "null"},
		{"Host", "rebound.example", "Origin", "http://rebound.example", "Sec-Fetch-Site", "same-origin"},
	} {
		if status, _ := post(t, address+"command", crashS1, headers...); status != http.StatusForbidden {
			t.Errorf("with %v the status is %d", headers, status)
		}
	}
	if l.frame().Server(1).Role == scene.Down {
		t.Fatal("one of them crashed S1")
	}
	if post(t, address+"command", crashS1, "Sec-Fetch-Site", "same-origin"); l.frame().Server(1).Role != scene.Down {
		t.Error("the page itself cannot crash S1")
	}
}

func TestViewersOnlyWatch(t *testing.T) {
	l := newLecturer(t, must(reference())(t), five())
	address, key := l.serve(true)
	for _, path := range []string{"command", "open", "save", "export"} {
		for _, claim := range []string{"", "Bearer ", "Bearer " + key[1:]} {
			if status, _ := post(t, address+path, crashS1, "Authorization", claim); status != http.StatusForbidden {
				t.Errorf("%s with %q has the status %d", path, claim, status)
			}
		}
	}
	post(t, address+"command", crashS1, "Authorization", "Bearer "+key)
	for path, want := range map[string]string{"": `"guarded":true`, "state": `"role":"crashed"`} {
		response := must(http.Get(address + path))(t)
		lines, found := bufio.NewScanner(response.Body), false
		for lines.Buffer(nil, 1<<20); !found && lines.Scan(); {
			found = strings.Contains(lines.Text(), want)
			if strings.Contains(lines.Text(), key) {
				t.Errorf("/%s gives the key away", path)
			}
		}
		if _ = response.Body.Close(); !found {
			t.Errorf("/%s does not show %s", path, want)
		}
	}
}

func TestMalformedRequestsAreAnswered(t *testing.T) {
	l := withLeader(t)
	address, _ := l.serve(false)
	for _, c := range []struct{ path, body, want string }{
		{"command", "crash", "this is not a command"},
		{"command", `{"op": "act", "action": {"do": "crash", "sever": 1}}`, "sever"},
		{"command", `{"op": "` + strings.Repeat("a", maxCommandSize), "at most 4096 bytes"},
		{"command", `{"op": "act"}`, "needs an action"},
		{"command", `{"op": "dance"}`, "no command"},
		{"command", `{"op": "speed", "speed": 0}`, "the speed is from"},
		{"command", `{"op": "new", "setup": {"servers": 10, "delay": 20}}`, "from 1 to 9, not 10"},
		{"command", `{"op": "lesson", "lesson": "paxos"}`, "no lesson"},
		{"open", `{"format": 1, "servers": 0}`, "the recording is damaged"},
	} {
		if _, answer := post(t, address+c.path, c.body); !strings.Contains(answer, c.want) {
			t.Errorf("%.60s is answered with %s, want %q", c.body, answer, c.want)
		}
	}
	if l.frame().Leader().ID != 1 {
		t.Errorf("the cluster has changed:\n%s", describe(l.frame()))
	}
}
