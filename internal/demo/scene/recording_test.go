package scene_test

import (
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

const sound = `{"format": 1, "seed": 7, "servers": 3, "delay": 20, "end": 500,
 "actions": [{"at": 100, "do": "crash", "server": 1}, {"at": 200, "do": "heal"}],
 "captions": [{"until": 150, "text": "S1 crashes."}]}`

func TestARecordingAsAnEditorSavesIt(t *testing.T) {
	r, err := scene.ReadRecording(strings.NewReader("\uFEFF" + strings.ReplaceAll(sound, "\n", "\r\n") + "\r\n\r\n"))
	if err != nil || r.Seed != 7 || r.ActionsBy(100) != 1 || r.CaptionAt(150) != 0 || r.CaptionAt(155) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestADamagedRecordingSaysWhere(t *testing.T) {
	edit := func(old, new string) string { return strings.Replace(sound, old, new, 1) }
	for want, text := range map[string]string{
		"is not a recording, which is JSON":    sound[:50],
		`has no "format"`:                      "{}",
		"a web page":                           "<!doctype html>",
		"has format 2":                         edit(`"format": 1`, `"format": 2, "more": true`),
		"at most 2 MiB":                        sound + strings.Repeat(" ", scene.MaxRecordingSize),
		`line 2: unknown field "sever"`:        edit(`"server"`, `"sever"`),
		`line 2: the value at "/actions/1/at"`: edit("200", `"200"`),
		"line 3: invalid UTF-8":                edit("S1 crashes.", "S1 st\xfcrzt ab."),
		"line 1: duplicate":                    edit(`"seed": 7`, `"seed": 7, "seed": 8`),
		"after top-level value":                sound + sound,
		"the number of servers":                edit(`"servers": 3`, `"servers": 30`),
		`action 2: cannot do "mend"`:           edit("heal", "mend"),
		"action 2: the time 50":                edit("200", "50"),
		"action 1: the time 101":               edit("100", "101"),
		"the time 99999999995":                 edit("500", "99999999995"),
		"caption 1: a caption cannot":          edit("S1 crashes.", `\u001b[2J`),
	} {
		if _, err := scene.ReadRecording(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %q, want one that says %q", err, want)
		}
	}
}
