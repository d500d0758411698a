package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

const (
	lineWidth      = 79
	eventsPerScene = 8
	entriesPerLog  = 6
)

// Narrate tells a recording in plain text, a scene at a time. It calls next, which
// may wait for a key, before each scene but the first.
func (c *Course) Narrate(ctx context.Context, w io.Writer, recording scene.Recording, next func() error) error {
	r, err := c.start(ctx, recording.Setup)
	if err != nil {
		return err
	}
	defer r.close()

	captions := scenesOf(recording)
	title := cmp.Or(recording.Title, "A recording")
	fmt.Fprintf(w, "%s\n%s\n", title, strings.Repeat("=", utf8.RuneCountInString(title)))
	fmt.Fprintln(w, "A log's entry is term:command, in (round brackets) until it is committed.")
	for i, caption := range captions {
		if i > 0 {
			if err := next(); err != nil {
				return err
			}
		}
		reply, err := r.follow(&recording, caption.Until)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "\n%s\n\n", wrap(fmt.Sprintf("%d/%d  ", i+1, len(captions)), caption.Text))
		if !recording.Friends {
			printEvents(w, reply.Events)
		}
		if err := printFrame(w, reply.Frame, recording.Setup); err != nil {
			return err
		}
	}
	return nil
}

// scenesOf divides what follows a recording's last caption into scenes too: one for
// each moment at which the lecturer acted, with what came of it.
func scenesOf(recording scene.Recording) []scene.Caption {
	captions, told := slices.Clone(recording.Captions), -scene.Tick
	if len(captions) > 0 {
		told = captions[len(captions)-1].Until
	}
	endScene := func(until scene.Millis) {
		if until > told {
			captions, told = append(captions, scene.Caption{Until: until, Text: fmt.Sprintf("Until %v:", until)}), until
		}
	}
	for _, action := range recording.Actions {
		endScene(action.At - scene.Tick)
	}
	endScene(recording.End)
	return captions
}

// wrap breaks text into lines that hang after a label.
func wrap(label, text string) string {
	var lines []string
	line := label
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) > lineWidth && len(line) > len(label) {
			lines, line = append(lines, strings.TrimRight(line, " ")), strings.Repeat(" ", len(label))
		}
		line += word + " "
	}
	return strings.Join(append(lines, strings.TrimRight(line, " ")), "\n")
}

func printEvents(w io.Writer, events []scene.Event) {
	if len(events) > eventsPerScene {
		events = slices.DeleteFunc(events, func(event scene.Event) bool { return event.Minor })
	}
	if len(events) > eventsPerScene {
		fmt.Fprintln(w, "        ...")
		events = events[len(events)-eventsPerScene:]
	}
	for _, event := range events {
		fmt.Fprintln(w, wrap(fmt.Sprintf("%13v  ", event.At), event.Text))
	}
	if len(events) > 0 {
		fmt.Fprintln(w)
	}
}

func printFrame(w io.Writer, f *scene.Frame, setup scene.Setup) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\t\trole\tterm\tlog\tstore\tcannot reach")
	for _, s := range f.Servers {
		var store []string
		for _, pair := range s.Store {
			store = append(store, pair.Key+"="+pair.Value)
		}
		var unreached []string
		for _, cut := range f.Cuts {
			if cut[0] == s.ID {
				unreached = append(unreached, setup.Name(cut[1]))
			}
		}
		if s.Paused {
			s.Role += ", paused"
		}
		fmt.Fprintf(table, "\t%s\t%s\t%d\t%s\t%s\t%s\n", s.Name, s.Role, s.Term,
			cmp.Or(logText(s), "-"), cmp.Or(strings.Join(store, " "), "-"), cmp.Or(strings.Join(unreached, " "), "-"))
	}
	if err := table.Flush(); err != nil {
		return err
	}

	var clients []string
	for _, op := range f.Operations {
		clients = append(clients, fmt.Sprintf("%s at %s: %s", op.Text, setup.Name(op.Server), cmp.Or(op.Result, string(op.Outcome))))
	}
	if len(clients) > 0 {
		fmt.Fprintln(w, wrap("  clients: ", strings.Join(clients, "; ")+". The history is "+f.Verdict.History+"."))
	}
	if f.Verdict.Broken != "" {
		fmt.Fprintln(w, wrap("  BROKEN: ", f.Verdict.Broken+". "+f.Verdict.Evidence))
	}
	return nil
}

func logText(s scene.Server) string {
	var cells []string
	first := max(s.Log.First, s.LastIndex()-entriesPerLog+1)
	if s.Compacted > 0 {
		cells = append(cells, fmt.Sprintf("[snapshot to %d]", s.Compacted))
	}
	if first > s.Compacted+1 {
		cells = append(cells, "...")
	}
	for index := first; index <= s.LastIndex(); index++ {
		entry, _ := s.Entry(index)
		cell := entry.Command
		if entry.Term != 0 {
			cell = fmt.Sprintf("%d:%s", entry.Term, cell)
		}
		if index > s.Log.Commit {
			cell = "(" + cell + ")"
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, " ")
}
