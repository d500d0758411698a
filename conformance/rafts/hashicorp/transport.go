package hashicorp

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/hashicorp/raft"

	"github.com/raftlab/raftlab/conformance/rafts/lab"
	"github.com/raftlab/raftlab/labrpc"
)

// A transport carries the library's calls over labrpc. An address is a peer's index.
type transport struct {
	peers    []*labrpc.ClientEnd
	me       int
	requests chan raft.RPC
}

// A Request is one of the library's, with the bytes of a snapshot if it has any.
type Request[T any] struct {
	Args T
	Data []byte
}

// A Reply is the library's response, or its error.
type Reply[T any] struct {
	Response T
	Err      string
}

func call[A, R any](t *transport, target raft.ServerAddress, method string, args *A, data []byte, response *R) error {
	var reply Reply[R]
	switch {
	case !t.peers[lab.Must(strconv.Atoi(string(target)))].Call("Raft."+method, &Request[A]{*args, data}, &reply):
		return labrpc.ErrNoReply
	case reply.Err != "":
		return errors.New(reply.Err)
	}
	*response = reply.Response
	return nil
}

func (r *Request[T]) reader() io.Reader { return bytes.NewReader(r.Data) }

func handle[A, R any](rf *Raft, args *A, data io.Reader, reply *Reply[R]) {
	answer := make(chan raft.RPCResponse, 1)
	rf.transport.requests <- raft.RPC{Command: args, Reader: data, RespChan: answer}
	if result := <-answer; result.Error != nil {
		reply.Err = result.Error.Error()
	} else {
		reply.Response = *result.Response.(*R)
	}
}

func (t *transport) AppendEntries(_ raft.ServerID, to raft.ServerAddress, args *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	return call(t, to, "Append", args, nil, response)
}

// Append is a handler, like the three below.
func (rf *Raft) Append(request *Request[raft.AppendEntriesRequest], reply *Reply[raft.AppendEntriesResponse]) {
	handle(rf, &request.Args, nil, reply)
}

func (t *transport) RequestVote(_ raft.ServerID, to raft.ServerAddress, args *raft.RequestVoteRequest, response *raft.RequestVoteResponse) error {
	return call(t, to, "Vote", args, nil, response)
}

func (rf *Raft) Vote(request *Request[raft.RequestVoteRequest], reply *Reply[raft.RequestVoteResponse]) {
	handle(rf, &request.Args, nil, reply)
}

func (t *transport) RequestPreVote(_ raft.ServerID, to raft.ServerAddress, args *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse) error {
	return call(t, to, "PreVote", args, nil, response)
}

func (rf *Raft) PreVote(request *Request[raft.RequestPreVoteRequest], reply *Reply[raft.RequestPreVoteResponse]) {
	handle(rf, &request.Args, nil, reply)
}

func (t *transport) InstallSnapshot(_ raft.ServerID, to raft.ServerAddress, args *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader) error {
	return call(t, to, "Install", args, lab.Must(io.ReadAll(data)), response)
}

func (rf *Raft) Install(request *Request[raft.InstallSnapshotRequest], reply *Reply[raft.InstallSnapshotResponse]) {
	if rf.unaided {
		handle(rf, &request.Args, request.reader(), reply)
	} else {
		rf.installWithCare(request, reply)
	}
}

func (t *transport) TimeoutNow(raft.ServerID, raft.ServerAddress, *raft.TimeoutNowRequest, *raft.TimeoutNowResponse) error {
	return errors.ErrUnsupported // the classic interface has no transfer
}

func (t *transport) AppendEntriesPipeline(raft.ServerID, raft.ServerAddress) (raft.AppendPipeline, error) {
	return nil, raft.ErrPipelineReplicationNotSupported
}

func (t *transport) Consumer() <-chan raft.RPC          { return t.requests }
func (t *transport) SetHeartbeatHandler(func(raft.RPC)) {}
func (t *transport) LocalAddr() raft.ServerAddress      { return raft.ServerAddress(strconv.Itoa(t.me)) }

func (t *transport) EncodePeer(_ raft.ServerID, address raft.ServerAddress) []byte {
	return []byte(address)
}

func (t *transport) DecodePeer(encoded []byte) raft.ServerAddress { return raft.ServerAddress(encoded) }
