//go:build slow && linux

package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"syscall"
	"time"
)

// slurmConfig is for one node on loopback. It claims more cores than it may have, so
// that shards run at once.
const slurmConfig = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=%[4]s
SlurmdUser=%[4]s
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=test Nodes=localhost Default=YES
`

// A cluster is a real Slurm of the test's own. It needs Debian's slurm-wlm.
type cluster struct {
	*staffRoom
	config string
}

func startSlurm(room *staffRoom) *cluster {
	dir, err := os.MkdirTemp("", "slurm") // short and plain, for sockets and the configuration
	room.check(err)
	room.Cleanup(func() { _ = os.RemoveAll(dir) })
	me, err := user.Current()
	room.check(err)
	c := &cluster{room, dir + "/slurm.conf"}
	room.check(errors.Join(
		os.WriteFile(c.config, fmt.Appendf(nil, slurmConfig, dir, c.freePort(), c.freePort(), me.Username), 0o600),
		os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o600)))
	c.daemon("munged", "--foreground", "--force", "--key-file="+dir+"/munge.key", "--socket="+dir+"/munge.socket",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	c.await("munged", func() bool { return c.slurm("munge", "--no-input", "--socket="+dir+"/munge.socket").Run() == nil })
	c.daemon("slurmctld", "-D")
	c.daemon("slurmd", "-D", "-N", "localhost")
	c.await("an idle node", func() bool {
		state, _ := c.slurm("sinfo", "--noheader", "--format=%t").Output()
		return strings.TrimSpace(string(state)) == "idle"
	})
	return c
}

func (c *cluster) freePort() int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	c.check(err)
	c.check(listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

func (c *cluster) slurm(name string, args ...string) *exec.Cmd {
	cmd := c.command(name, args...)
	cmd.Env = append(cmd.Env, "SLURM_CONF="+c.config)
	return cmd
}

// daemon runs a program until the test ends.
func (c *cluster) daemon(name string, args ...string) {
	cmd := c.slurm("/usr/sbin/"+name, args...)
	var log strings.Builder
	cmd.Stderr, cmd.WaitDelay = &log, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	c.check(cmd.Start())
	c.Cleanup(func() {
		if _ = cmd.Wait(); c.Failed() {
			c.Logf("%s:\n%s", name, &log)
		}
	})
}

func (c *cluster) await(what string, done func() bool) {
	for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatal("gave up waiting for", what)
		}
	}
}

// submit runs a script that submits jobs, and waits for them.
func (c *cluster) submit(script string) {
	c.run(c.slurm(script, "--partition=test"))
	c.await("the jobs", func() bool { return c.run(c.slurm("squeue", "--noheader")) == "" })
}
