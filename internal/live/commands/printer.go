package commands

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
)

// A printer writes results as text or as lines of JSON. Only finish reports an error.
type printer struct {
	out     *bufio.Writer
	encoder *json.Encoder // nil for text
}

func newPrinter(w io.Writer, asJSON bool) *printer {
	p := &printer{out: bufio.NewWriter(w)}
	if asJSON {
		p.encoder = json.NewEncoder(p.out)
		p.encoder.SetEscapeHTML(false)
	}
	return p
}

// encoded writes v, and reports true, if the output is JSON.
func (p *printer) encoded(v any) bool {
	if p.encoder != nil {
		_ = p.encoder.Encode(v)
	}
	return p.encoder != nil
}

// jsonPair has each part as text or, since JSON cannot hold other bytes, as base64.
type jsonPair struct {
	Key        *string `json:"key,omitempty"`
	KeyBytes   []byte  `json:"key_base64,omitempty"`
	Value      *string `json:"value,omitempty"`
	ValueBytes []byte  `json:"value_base64,omitempty"`
}

func toJSON(pair kvapi.Pair) (j jsonPair) {
	textOrBytes := func(s string) (*string, []byte) {
		if utf8.ValidString(s) {
			return &s, nil
		}
		return nil, []byte(s)
	}
	j.Key, j.KeyBytes = textOrBytes(pair.Key)
	j.Value, j.ValueBytes = textOrBytes(pair.Value)
	return j
}

// value prints the value alone, exactly as it is, and a newline.
func (p *printer) value(pair kvapi.Pair) {
	if !p.encoded(toJSON(pair)) {
		fmt.Fprintln(p.out, pair.Value)
	}
}

// pair prints one line, whatever the key and the value hold.
func (p *printer) pair(pair kvapi.Pair) {
	if !p.encoded(toJSON(pair)) {
		fmt.Fprintf(p.out, "%s\t%s\n", printable(pair.Key), printable(pair.Value))
	}
}

func printable(s string) string {
	if strings.HasPrefix(s, `"`) || !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

func (p *printer) servers(servers []kvclient.ServerStatus) {
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	if p.encoder == nil {
		fmt.Fprintln(table, "ID\tADDRESS\tROLE\tTERM\tLOG\tSNAPSHOT")
	}
	for _, s := range servers {
		switch {
		case p.encoded(s):
		case s.Problem != "":
			fmt.Fprintf(table, "%d\t%s\t%s\t\t\t(%s)\n", s.ID, s.Address, s.Role, printable(s.Problem))
		default:
			fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%.1f MB\t%.1f MB\n", s.ID, s.Address, s.Role, s.Term, float64(s.LogBytes)/1e6, float64(s.SnapshotBytes)/1e6)
		}
	}
	_ = table.Flush()
}

// An outcome is the JSON for a change, and for any failure.
type outcome struct {
	OK    bool   `json:"ok"`
	Code  int    `json:"code,omitempty"`
	Error string `json:"error,omitempty"`
}

// done passes on the error of a change. As text, success is silent.
func (p *printer) done(err error) error {
	if err == nil {
		p.encoded(outcome{OK: true})
	}
	return err
}

// finish ends the output of a command that ended with failure, which may be nil.
func (p *printer) finish(failure error) error {
	if failure != nil {
		p.encoded(outcome{Code: exitCode(failure), Error: failure.Error()})
	}
	return p.out.Flush()
}
