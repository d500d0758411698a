package commands

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/live/server"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
	"github.com/raftlab/raftlab/kvraft"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/storage"
)

// A site runs command lines in this process, on loopback. In them and in what is
// expected, @1 to @5 stand for addresses, and DIR for a temporary folder.
type site struct {
	t       *testing.T
	names   *strings.Replacer
	vacant  map[string]net.Listener
	dial    Dialer
	classic bool
	stdin   string
}

const threePeers = " --peers 1=@1,2=@2,3=@3"

func newSite(t *testing.T) *site {
	t.Parallel()
	names := []string{"DIR/", t.TempDir() + string(filepath.Separator)}
	s := &site{t: t, dial: dialWith(kvraft.MakeClerk), vacant: map[string]net.Listener{}}
	for i := 1; i <= 5; i++ {
		names = append(names, fmt.Sprint("@", i), s.reserve("127.0.0.1:0"))
	}
	s.names = strings.NewReplacer(names...)
	return s
}

// reserve keeps others off an address that has no server, and hangs up on its callers.
func (s *site) reserve(address string) string {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			_ = caller.Close()
		}
	}()
	s.vacant[listener.Addr().String()] = listener
	return listener.Addr().String()
}

func dialWith[Clerk kvapi.Classic](makeClerk func([]*labrpc.ClientEnd) Clerk) Dialer {
	return func(ctx context.Context, config kvclient.Config) (*kvclient.Client, error) {
		return kvclient.Dial(ctx, makeClerk, config)
	}
}

func (s *site) execute(ctx context.Context, line string, out io.Writer) error {
	start := func(peers []*labrpc.ClientEnd, me int, disk storage.Disk, options raftapi.Options, maxraftstate int) (any, server.Raft, error) {
		persister := raft.NewPersister(disk)
		persister.SetOptions(options)
		kv := kvraft.StartKVServer(peers, me, persister, maxraftstate)
		context.AfterFunc(ctx, kv.Kill)
		return kv, kv.Raft(), nil
	}
	root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(append(needingLabs(server.Solution{Start: start, Classic: s.classic}, s.dial), newCertsCommand())...)
	args := strings.Split(line, " ")
	for i := range args {
		args[i] = s.names.Replace(args[i])
	}
	root.SetArgs(args)
	root.SetIn(strings.NewReader(s.stdin))
	root.SetOut(out)
	root.SetErr(io.Discard)
	return root.ExecuteContext(ctx)
}

// run expects a command to end by itself, with the code. Its output is exactly want
// if the code is 0, and otherwise its output or its error holds want.
func (s *site) run(line string, code int, want string) {
	s.t.Helper()
	out, got := s.try(line)
	if want = s.names.Replace(want); got != code || code == 0 && out != want || !strings.Contains(out, want) {
		s.t.Errorf("%.100s\ngot code %d and %.600q\nwant code %d and %q", line, got, out, code, want)
	}
}

func (s *site) try(line string) (output string, code int) {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	var out strings.Builder
	watcher := writerFunc(func(p []byte) (int, error) {
		if strings.Contains(string(p), "is listening on") {
			cancel() // a server that should have been refused
		}
		return out.Write(p)
	})
	if err := s.execute(ctx, line, watcher); err != nil {
		return out.String() + err.Error(), exitCode(err)
	}
	return out.String(), 0
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// serve returns once the server listens at the address that at stands for.
func (s *site) serve(at, flags string) (stop func()) {
	s.t.Helper()
	address := s.names.Replace(at)
	_ = s.vacant[address].Close()
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = s.execute(ctx, "serve "+flags, writerFunc(func(p []byte) (int, error) { close(ready); return len(p), nil }))
	}()
	select {
	case <-ready:
	case <-ended:
		s.t.Fatalf("serve %s: %v", flags, err)
	}
	s.t.Cleanup(func() { cancel(); <-ended })
	return func() { cancel(); <-ended; s.reserve(address) }
}

func (s *site) serveThree() (stop [4]func()) {
	for id := 1; id <= 3; id++ {
		stop[id] = s.serve(fmt.Sprint("@", id), fmt.Sprintf("--id %d --data DIR/%[1]d%s", id, threePeers))
	}
	return stop
}
