package scene

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"sort"
)

// Format is the version of a saved Recording.
const Format = 1

// Limits of a recording.
const (
	MaxTime          Millis = 2*60*60*1000 - 1000 // just within the simulator's own limit
	MaxActions              = 5000
	MaxRecordingSize        = 2 << 20
	maxCaptions             = 200
	maxCaptionLength        = 400
)

// A Setup is how a cluster begins.
type Setup struct {
	Seed    uint32 `json:"seed"` // small enough to be exact in a browser
	Servers int    `json:"servers"`
	Delay   int    `json:"delay"` // of a message, in milliseconds
	// PreVote asks for pre-vote, check-quorum and loyalty to a live leader, in
	// place of the paper's plain elections.
	PreVote bool `json:"preVote,omitzero"`
	// RuleOff names a safety rule that the staff have switched off.
	RuleOff string `json:"ruleOff,omitempty"`
	// Friends tells it for beginners: as friends who keep a piggy bank's ledger.
	Friends bool `json:"friends,omitzero"`
}

// Check says what is wrong with a setup.
func (s Setup) Check() error {
	return errors.Join(checkRange("the number of servers", s.Servers, 1, MaxServers), checkDelay(s.Delay))
}

// A Caption is shown from the end of the one before until its own.
type Caption struct {
	Until Millis `json:"until"`
	Text  string `json:"text"`
}

// A Recording fixes every step of a run, given the code.
type Recording struct {
	Format int    `json:"format"`
	Title  string `json:"title,omitempty"`
	Setup
	Actions  []Action  `json:"actions"` // in order of time
	Captions []Caption `json:"captions,omitempty"`
	End      Millis    `json:"end"`
	// Fingerprint is the run's at End, by which other code is noticed. Leave it
	// out of a recording that is edited by hand.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// NewRecording returns that of a cluster which has just been switched on.
func NewRecording(setup Setup) Recording {
	return Recording{Format: Format, Setup: setup, Actions: []Action{}}
}

// ActionsBy returns how many of the actions have happened at time t.
func (r *Recording) ActionsBy(t Millis) int {
	return sort.Search(len(r.Actions), func(i int) bool { return r.Actions[i].At > t })
}

// CaptionAt returns the index of the caption for time t, or len(r.Captions).
func (r *Recording) CaptionAt(t Millis) int {
	return sort.Search(len(r.Captions), func(i int) bool { return r.Captions[i].Until >= t })
}

// Write saves the recording as JSON.
func (r *Recording) Write(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent(" ")), r)
}

// ReadRecording reads and checks what Write wrote.
func ReadRecording(from io.Reader) (r Recording, err error) {
	text, err := io.ReadAll(io.LimitReader(from, MaxRecordingSize+1))
	if err != nil {
		return r, err
	}
	if len(text) > MaxRecordingSize {
		return r, fmt.Errorf("a recording has at most %d MiB", MaxRecordingSize>>20)
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))

	// A later format may have other fields, so its number is read first.
	var head struct {
		Format int `json:"format"`
	}
	switch err := json.Unmarshal(text, &head); {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")):
		return r, errors.New("this is a web page, not a recording; open it in a browser")
	case err != nil:
		return r, fmt.Errorf("this is not a recording, which is JSON in UTF-8: %w", locate(err, text))
	case head.Format == 0:
		return r, errors.New(`this is not a recording: it has no "format"`)
	case head.Format != Format:
		return r, fmt.Errorf("the recording has format %d, and this raftlab reads format %d", head.Format, Format)
	}
	if err = DecodeStrictly(text, &r); err == nil {
		err = r.check()
	}
	if err != nil {
		return r, fmt.Errorf("the recording is damaged: %w", err)
	}
	return r, nil
}

// DecodeStrictly reads one JSON value, and takes a misspelt field for an error.
func DecodeStrictly[T any](text []byte, value *T) error {
	return locate(json.Unmarshal(text, value, json.RejectUnknownMembers(true)), text)
}

// locate words a decoder's error for someone who has edited the text.
func locate(err error, text []byte) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.ByteOffset), syntax.Err)
	}
	misfit, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("line %d: unknown field %.40q", line(misfit.ByteOffset), misfit.JSONPointer.LastToken())
	}
	return fmt.Errorf("line %d: the value at %.60q is of the wrong kind or size", line(misfit.ByteOffset), cmp.Or(misfit.JSONPointer, "/"))
}

func (r *Recording) check() error {
	if len(r.Actions) > MaxActions || len(r.Captions) > maxCaptions {
		return fmt.Errorf("it may have at most %d actions and %d captions", MaxActions, maxCaptions)
	}
	if err := errors.Join(r.Check(), checkTime(r.End, 0, MaxTime)); err != nil {
		return err
	}
	if r.Title != "" {
		if err := checkText("the title", r.Title, maxCaptionLength); err != nil {
			return err
		}
	}
	var earliest Millis
	for i, action := range r.Actions {
		if err := errors.Join(action.Check(), checkTime(action.At, earliest, r.End)); err != nil {
			return fmt.Errorf("action %d: %w", i+1, err)
		}
		earliest = action.At
	}
	earliest = 0
	for i, caption := range r.Captions {
		if err := errors.Join(checkText("a caption", caption.Text, maxCaptionLength), checkTime(caption.Until, earliest, r.End)); err != nil {
			return fmt.Errorf("caption %d: %w", i+1, err)
		}
		earliest = caption.Until + Tick
	}
	return nil
}

func checkTime(t, earliest, latest Millis) error {
	if t < earliest || t > latest || t%Tick != 0 {
		return fmt.Errorf("the time %d is not a multiple of %d from %d to %d", t, Tick, earliest, latest)
	}
	return nil
}
