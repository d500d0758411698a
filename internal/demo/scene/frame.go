package scene

import (
	"slices"

	"github.com/raftlab/raftlab/internal/inspect"
)

// A Request moves a run on. The run passes through the same states however its
// time is divided among requests.
type Request struct {
	Setup   Setup    // read from the first request only
	Actions []Action // each is taken at its time
	Until   Millis
	// Step ends the request early, after its actions, once anything has happened.
	Step bool
}

// A Reply answers a Request.
type Reply struct {
	Frame *Frame
	// Refusal says why the request's last action changed nothing, if so.
	Refusal string
	// Events are the sentences of the request's span of time, or the last of them.
	Events      []Event
	Fingerprint string
}

// An Event is one plain sentence on something that happened.
type Event struct {
	At   Millis
	Text string
	// Minor says that a short account can do without it.
	Minor bool
}

// A Frame shows a cluster at one instant. Its size is bounded.
type Frame struct {
	Time Millis `json:"time"`
	// Before is the last earlier tick by which something had just happened.
	Before Millis `json:"before"`

	Servers    []Server    `json:"servers,omitempty"`
	Config     Config      `json:"config"`
	Messages   []Message   `json:"messages,omitempty"`
	Cuts       [][2]int    `json:"cuts,omitempty"` // from and to
	Loss       int         `json:"loss"`
	Delay      int         `json:"delay"`
	Operations []Operation `json:"operations,omitempty"` // the latest, and all that wait

	Sentence string   `json:"sentence"`
	Answers  []Answer `json:"answers,omitempty"`
	Verdict  Verdict  `json:"verdict"`
	// Lacks names the verbs for which the Raft has no method.
	Lacks []Verb `json:"lacks,omitempty"`
}

// Server returns the server with the given number, or the zero value.
func (f *Frame) Server(id int) Server {
	if i := slices.IndexFunc(f.Servers, func(s Server) bool { return s.ID == id }); i >= 0 {
		return f.Servers[i]
	}
	return Server{}
}

// Leader returns the leader of the newest term that has a live one, or the zero value.
func (f *Frame) Leader() (leader Server) {
	for _, s := range f.Servers {
		if s.Role == Leader && s.Term >= leader.Term {
			leader = s
		}
	}
	return leader
}

// A Role is what a server is doing.
type Role string

const (
	Follower  Role = "follower"
	Candidate Role = "candidate"
	Leader    Role = "leader"
	Down      Role = "crashed"
)

// A Server is one in a Frame. A crashed one is shown as it last was.
type Server struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	Role   Role   `json:"role"`
	Paused bool   `json:"paused,omitempty"`
	Term   int    `json:"term"`

	VotedFor int   `json:"votedFor,omitempty"`
	Votes    []int `json:"votes,omitempty"` // that it has received in this term
	// Led says that it has heard the leader of its term, since it last started.
	Led bool `json:"led,omitempty"`
	// Refusal explains its latest answer to a candidate, if that was no.
	Refusal string `json:"refusal,omitempty"`
	Timer   *Timer `json:"timer,omitempty"`

	// Log holds the last entries. If the Raft's own cannot be found, it holds
	// those that were applied, with term 0.
	Log       inspect.Log `json:"log"`
	Compacted int         `json:"compacted"` // the last index that only a snapshot covers
	Store     []Pair      `json:"store,omitempty"`
}

// LastIndex returns that of the server's log.
func (s Server) LastIndex() int { return s.Log.First + len(s.Log.Entries) - 1 }

// Entry returns the entry at index, if the frame shows it.
func (s Server) Entry(index int) (entry inspect.Entry, ok bool) {
	if index < s.Log.First || index > s.LastIndex() {
		return entry, false
	}
	return s.Log.Entries[index-s.Log.First], true
}

// A Pair is a key of the store with its value.
type Pair struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// A Timer is a server's election timer.
type Timer struct {
	Left   Millis `json:"left"`
	Full   Millis `json:"full"`
	Frozen bool   `json:"frozen,omitempty"`
	// Guessed says that the Raft has no field from which to read it.
	Guessed bool `json:"guessed,omitempty"`
}

// A Config is a raftapi.Configuration, by the demo's numbers.
type Config struct {
	Voters []int `json:"voters"`
	Next   []int `json:"next,omitempty"`
	Joint  bool  `json:"joint,omitempty"`
}

// A Kind is what a message is for, whatever a Raft calls it.
type Kind string

const (
	VoteKind      Kind = "vote"
	PreVoteKind   Kind = "pre-vote"
	HeartbeatKind Kind = "heartbeat"
	EntriesKind   Kind = "entries"
	SnapshotKind  Kind = "snapshot"
	OtherKind     Kind = "other"
)

// A Message is a request or a reply on its way.
type Message struct {
	ID      int    `json:"id"`
	From    int    `json:"from"`
	To      int    `json:"to"`
	Kind    Kind   `json:"kind"`
	Method  string `json:"method"`
	Reply   bool   `json:"reply,omitempty"`
	Refuses bool   `json:"refuses,omitempty"`
	Entries int    `json:"entries,omitempty"`

	// It moves evenly from Sent to Arrives, in milliseconds, unless it is Held,
	// which stops it at the frame's time. One that is Lost gets half way.
	Sent    float64 `json:"sent"`
	Arrives float64 `json:"arrives"`
	Held    bool    `json:"held,omitempty"`
	Lost    bool    `json:"lost,omitempty"`

	Why    string          `json:"why,omitempty"` // a vote was granted or refused
	Fields []inspect.Field `json:"fields,omitempty"`
}

// An Outcome is what has become of an Operation.
type Outcome string

const (
	Waiting Outcome = "waiting"
	Done    Outcome = "done"
	Wrong   Outcome = "wrong"   // done, with the answer that spoiled the history
	Refused Outcome = "refused" // by a server that does not lead
	Lost    Outcome = "lost"    // another entry took its place
	Unknown Outcome = "unknown" // the client gave up; it may yet take effect
)

// An Operation is a client's write or read.
type Operation struct {
	Client  int     `json:"client"`
	Server  int     `json:"server"`
	Text    string  `json:"text"`
	Outcome Outcome `json:"outcome"`
	Result  string  `json:"result,omitempty"` // of a read
}

// A Verdict is what the checkers make of the run so far.
type Verdict struct {
	// History is "linearizable", "not linearizable" or "undecided".
	History string `json:"history"`
	// Broken names the first of Raft's safety properties that did not hold.
	Broken   string `json:"broken,omitempty"`
	Evidence string `json:"evidence,omitempty"`
}
