package commands

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvraft"
	"github.com/raftlab/raftlab/labrpc"
)

func TestOperations(t *testing.T) {
	s := newSite(t)
	s.serveThree()
	const kv = "kv --servers @3,@5, "
	s.run(kv+"get a", exitNo, `there is no key "a"`)
	s.run(kv+"put a -5", 0, "")
	s.run(kv+"append a --json -- --json", 0, `{"ok":true}`+"\n")
	s.run(kv+"get a", 0, "-5--json\n")
	s.run(kv+"cas a other b --json", exitNo, `{"ok":false,"code":1,"error":`)
	s.run(kv+"cas a -5--json <b>", 0, "")
	s.run(kv+"get a --json", 0, `{"key":"a","value":"<b>"}`+"\n")
	if help, _ := s.try(kv + "put a --help"); !strings.Contains(help, "Usage:") {
		t.Errorf("--help after a key printed %q", help)
	}
	s.run(kv+"put -- -pem -----BEGIN", 0, "")
	s.run(kv+"append empty --not-a-flag", 0, "")
	s.run(kv+"put empty ", 0, "")
	s.run(kv+"get empty", 0, "\n")

	s.stdin = "two\nlines\xff"
	s.run(kv+"put a/odd --stdin", 0, "")
	s.run(kv+"get a/odd", 0, s.stdin+"\n")
	s.run(kv+"list a", 0, "a\t<b>\na/odd\t\"two\\nlines\\xff\"\n")
	s.run(kv+"list a/ --json", 0, `{"key":"a/odd","value_base64":"dHdvCmxpbmVz/w=="}`+"\n")
	s.run(kv+"delete a", 0, "")
	s.run(kv+"delete a", exitNo, "there is no key")

	s.stdin = strings.Repeat("x", kvapi.MaxValueSize)
	s.run(kv+"put --stdin large", 0, "")
	s.run(kv+"append large x", exitTrouble, "a value 1 MiB")
	s.stdin += "x"
	s.run(kv+"put --stdin large", exitTrouble, "a value 1 MiB")
	s.run(kv+"put \x00raftlab/member/4 x", exitTrouble, "reserved")
}

func TestBadCommandLines(t *testing.T) {
	s := newSite(t)
	for line, want := range map[string]string{
		"kv get a":                                            "--servers",
		"kv --servers @1":                                     "needs a command",
		"kv --servers @1 gte a":                               `unknown command "gte"`,
		"kv --servers @1 put a":                               "put KEY VALUE",
		"kv --servers @1 put a two words":                     `"words" is one argument too many`,
		"kv --servers @1 put a --json":                        "lacks an argument",
		"kv --servers @1 put a b --stdin":                     "too many",
		"kv --servers 7001 get a":                             "HOST:PORT",
		"kv --servers @1 --tls DIR/none get a":                "raftlab certs",
		"serve --id 1 --data DIR/1":                           `"peers" not set`,
		"serve --id 0 --data DIR/1" + threePeers:              "from 1 to 64",
		"serve --id 4 --data DIR/1" + threePeers:              "address of server 4",
		"serve --id 1 --data DIR/1 --peers 1=@1,2=@1":         "of its own",
		"serve --id 1 --data DIR/1 --peers 1=@1 --join":       "must also name",
		"serve --id 1 --data DIR/1 --peers 1=@1 --listen bad": "bad",
		"cluster --size 0":                                    "from 1 to 64",
	} {
		s.run(line, exitTrouble, want)
	}
}

func TestTimeoutsSayWhatMayHaveHappened(t *testing.T) {
	s := newSite(t)
	s.run("kv --servers @1 --timeout 50ms put a 1", exitNotDone, "no server answered")
	s.serve("@1", "--id 1 --data DIR/1"+threePeers)
	s.run("kv --servers @1 --timeout 300ms put a 1", exitNotDone, "nothing was changed")
	s.run("kv --servers @1 status", exitNo, "unreachable")

	s.dial = dialWith(func(ends []*labrpc.ClientEnd) classicClerk { return classicClerk{kvraft.MakeClerk(ends)} })
	s.run("kv --servers @1 --timeout 1s put a 1", exitMaybe, "may or may not have happened")
}

// A classicClerk hides all but the classic methods.
type classicClerk struct{ kvapi.Classic }

func TestClassicSolution(t *testing.T) {
	s := newSite(t)
	s.classic = true
	s.dial = dialWith(func(ends []*labrpc.ClientEnd) classicClerk { return classicClerk{kvraft.MakeClerk(ends)} })
	s.run("serve --id 1 --data DIR/1 --peers 1=@1,3=@3", exitTrouble, "no membership changes")
	s.serveThree()
	s.run("kv --servers @2 put a 1", 0, "")
	s.run("kv --servers @2 append a 2", 0, "")
	s.run("kv --servers @2 get a", 0, "12\n")
	s.run("kv --servers @2 delete a", exitTrouble, "only Get, Put and Append")
	s.run("kv --servers @2 remove 1", exitTrouble, "cannot change members")
}

func TestMembersComeAndGo(t *testing.T) {
	s := newSite(t)
	stop := s.serveThree()
	s.run("kv --servers @1 put a 1", 0, "")
	s.run("kv --servers @1 add 4=@4", exitTrouble, "must be running")
	s.run("serve --id 4 --data DIR/4 --peers 1=@1,4=@4", exitTrouble, "a later server needs --join")
	s.run("serve --id 2 --data DIR/4 --peers 1=@1,2=@4 --join", exitTrouble, "never used again")
	stop[3]()
	s.run("kv --servers @1 remove 2", exitTrouble, "the cluster would stop")

	s.serve("@4", "--id 4 --data DIR/4 --peers 1=@1,4=@4 --join")
	s.serve("@5", "--id 4 --data DIR/5 --peers 1=@1,4=@5 --join")
	s.run("kv --servers @1 add 5=@4", exitTrouble, "has the id 4, not 5")
	s.run("kv --servers @1 add 4=@4", 0, "")
	s.run("kv --servers @1 add 4=@4", 0, "")
	s.run("kv --servers @1 add 4=@5", exitTrouble, "never used again")
	s.run("kv --servers @1 remove 9", exitTrouble, "no such server")

	// Server 3 has missed all that, and must be able to lead the new member.
	s.serve("@3", "--id 3 --data DIR/3"+threePeers)
	s.run("kv --servers @3 remove 1", 0, "")
	s.run("kv --servers @3 transfer 1", exitTrouble, "not a voter")
	s.run("kv --servers @3 transfer 3", 0, "")
	stop[2]()
	s.run("kv --servers @1 append a 2", 0, "")
	s.run("kv --servers @4 list", 0, "a\t12\n")
	status, _ := s.try("kv --servers @4 status --json")
	for _, want := range []string{`"@1","role":"removed"`, `"@2","role":"unreachable"`, `"role":"leader","voter":true`} {
		if !strings.Contains(status, s.names.Replace(want)) {
			t.Errorf("the status lacks %s:\n%s", want, status)
		}
	}
}

func TestFoldersOfOthersAreRefused(t *testing.T) {
	s := newSite(t)
	stop := s.serveThree()
	s.run("kv --servers @1 put a 1", 0, "")
	s.run("kv --servers @1 transfer 1", 0, "") // so server 1 has met server 3
	s.run("kv --servers @1 transfer 3", 0, "")
	s.run("serve --id 1 --data DIR/1"+threePeers, exitTrouble, "in use by another process")
	stop[3]()
	s.run("serve --id 2 --data DIR/3"+threePeers, exitTrouble, "folder of server 3, not of server 2")
	s.run("serve --id 3 --data DIR/3 --peers 1=@4,2=@5,3=@3", exitTrouble, "folder of another cluster")
	s.run("serve --id 3 --data DIR/3"+threePeers+",4=@4", exitTrouble, "has no server 4")
	s.run("serve --id 3 --data DIR/wiped"+threePeers, exitTrouble, "knows server 3 by another data folder")

	s.serve("@4", "--id 1 --data DIR/other --peers 1=@4")
	s.run("kv --servers @1,@4 put a 2", exitTrouble, "another cluster")
	s.serve("@3", "--id 3 --data DIR/3"+threePeers)
	s.run("kv --servers @3 get a", 0, "1\n")
}

// A disk that lies about fsync loses a tail that its server has acknowledged, and
// that looks like a torn one. The leader must send it again.
func TestLostTailIsSentAgain(t *testing.T) {
	s := newSite(t)
	stop := s.serveThree()
	s.run("kv --servers @1 transfer 1", 0, "")
	stop[2]()
	s.run("kv --servers @1 put a "+strings.Repeat("v", 5000), 0, "")
	stop[3]()
	logs, _ := filepath.Glob(s.names.Replace("DIR/3/log-*"))
	log, err := os.ReadFile(logs[0])
	head, _, _ := bytes.Cut(log, []byte("vvvv"))
	if err := errors.Join(err, os.WriteFile(logs[0], head, 0o600)); err != nil {
		t.Fatal(err)
	}
	s.serve("@3", "--id 3 --data DIR/3"+threePeers)
	s.run("kv --servers @1 cas a "+strings.Repeat("v", 5000)+" new", 0, "")
}

func TestFolderOfAnEarlierClusterAtTheSameAddresses(t *testing.T) {
	s := newSite(t)
	const peers = " --peers 1=@1,2=@2"
	for _, cluster := range []string{"earlier", "later"} {
		stop1, stop2 := s.serve("@1", "--id 1 --data DIR/"+cluster+"1"+peers), s.serve("@2", "--id 2 --data DIR/"+cluster+"2"+peers)
		s.run("kv --servers @1 put a "+cluster, 0, "")
		stop1()
		stop2()
	}
	s.serve("@1", "--id 1 --data DIR/later1"+peers)
	s.run("serve --id 2 --data DIR/earlier2"+peers, exitTrouble, "another cluster")
}

// Without the leader, only one follower can tell that the other has lost its folder.
func TestFollowersKnowEachOthersFolders(t *testing.T) {
	s := newSite(t)
	s.serve("@1", "--id 1 --data DIR/1"+threePeers)
	s.serve("@2", "--id 2 --data DIR/2"+threePeers)
	s.run("kv --servers @1 transfer 1", 0, "")
	s.serve("@3", "--id 3 --data DIR/3"+threePeers)
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		answers, _ := roster.Inquire(t.Context(), []string{s.names.Replace("@2")}, nil)
		if len(answers) > 0 && answers[0].Member(3).Folder != "" {
			return
		}
	}
	t.Error("server 2 never learns of server 3's folder")
}

func TestMutualTLS(t *testing.T) {
	s := newSite(t)
	const peers = " --peers 1=@1,2=@2"
	s.try("certs DIR/certs --peers 1=@1")
	s.run("certs DIR/certs"+peers, 0, "wrote "+filepath.Join(s.names.Replace("DIR/certs"), "server-2")+"\n")
	s.try("certs DIR/foreign" + peers)
	s.run("certs DIR/certs --peers 1=localhost:1", exitTrouble, "is for another host")
	s.run("serve --id 2 --data DIR/2 --tls DIR/certs/server-1"+peers, exitTrouble, `that of "server-1", not of server-2`)

	s.serve("@1", "--id 1 --data DIR/1 --tls DIR/certs/server-1"+peers)
	s.serve("@2", "--id 2 --data DIR/2 --tls DIR/certs/server-2"+peers)
	s.serve("@3", "--id 1 --data DIR/plain --peers 1=@3")
	s.run("kv --servers @1 --tls DIR/certs/client put a 1", 0, "")
	s.run("kv --servers @1 get a", exitTrouble, "requires TLS")
	s.run("kv --servers @1 --tls DIR/foreign/client get a", exitTrouble, "unknown authority")
	s.run("kv --servers @3 --tls DIR/certs/client get a", exitTrouble, "does not use TLS")
	s.run("kv --servers @2 --tls DIR/certs/client get a", 0, "1\n")
}
