//go:build raftlab_sim

package probes

func onlyInRuns() bool { return true }
