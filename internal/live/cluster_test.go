//go:build slow && unix

package live

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/live/launch"
	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/kvclient"
	"github.com/raftlab/raftlab/kvraft"
)

// patience is for what must succeed. It ends a test that hangs, and measures nothing.
const patience = 2 * time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// startCluster starts three servers with further flags.
func startCluster(t *testing.T, flags ...string) *local.Cluster {
	program, err := launch.Program(t.Context(), nil, os.Stderr)
	check(t, err)
	var log serverLog
	cluster, err := local.Start(local.Options{Program: program, Dir: t.TempDir(), Size: 3, Flags: flags, Log: log.add})
	check(t, err)
	t.Cleanup(func() {
		cluster.Close()
		log.review(t)
	})
	return cluster
}

func dial(t *testing.T, cluster *local.Cluster) *kvclient.Client {
	client, err := kvclient.Dial(patiently(t), kvraft.MakeClerk, kvclient.Config{Servers: cluster.Addresses()})
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// leader returns the status of the server that leads the latest term, or a zero one.
func leader(ctx context.Context, client *kvclient.Client) (newest kvclient.ServerStatus) {
	for _, s := range client.Status(ctx) {
		if s.Role == kvclient.Leader && s.Term > newest.Term {
			newest = s
		}
	}
	return newest
}

// A serverLog keeps what the servers print.
type serverLog struct {
	mu    sync.Mutex
	lines []string
	alarm bool // some line is not a log record: a panic, or a server's last words
}

func (l *serverLog) add(id int, line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.alarm {
		l.lines = l.lines[max(0, len(l.lines)-40):]
	}
	l.lines = append(l.lines, fmt.Sprintf("[%d] %s", id, line))
	l.alarm = l.alarm || !strings.HasPrefix(line, "time=")
}

func (l *serverLog) review(t *testing.T) {
	if l.alarm {
		t.Error("a server stopped by itself")
	}
	if t.Failed() {
		t.Log("the servers said:\n" + strings.Join(l.lines[:min(100, len(l.lines))], "\n"))
	}
}
