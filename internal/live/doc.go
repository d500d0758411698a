// Package live holds the tests that run a real cluster as processes. The packages
// below it make that cluster, and none of them imports a lab:
//
//	certs     makes and loads certificates
//	roster    knows the members, and connects to them
//	server    runs one replica
//	launch    builds and starts kvraft/raftlab-node, which links the labs
//	local     runs several servers on this machine, and breaks them
//	commands  has the subcommands
package live
