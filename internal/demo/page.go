package demo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io"
	"io/fs"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/view"
)

//go:embed web
var web embed.FS

// maxExportedFrames keeps an exported page to some megabytes.
const maxExportedFrames = 1500

// pageData is what a page starts from. It has either Live or Film.
type pageData struct {
	Live *liveData `json:"live,omitempty"`
	Film *filmData `json:"film,omitempty"`
}

type liveData struct {
	Lessons  []lessons.Lesson `json:"lessons"`
	Switches []Switch         `json:"switches,omitempty"`
	// Guarded says that commands need the presenter's key.
	Guarded bool `json:"guarded"`
}

type filmData struct {
	Recording scene.Recording `json:"recording"`
	Frames    []*scene.Frame  `json:"frames"`
	Marks     []scene.Millis  `json:"marks,omitempty"`
	Failure   string          `json:"failure,omitempty"` // after the last frame
}

func writePage(w io.Writer, title string, data pageData) error {
	files, err := fs.Sub(web, "web")
	if err != nil {
		return err
	}
	return view.Page{Title: cmp.Or(title, "Raftlab"), Name: "demo", Files: files, Data: data, Live: data.Live != nil}.Write(w)
}

// Export writes a recording as one page that plays it with no server. The page has
// a frame for each moment at which something happens or, if those are too many, at
// even intervals.
func (c *Course) Export(ctx context.Context, w io.Writer, recording scene.Recording) error {
	r, err := c.start(ctx, recording.Setup)
	if err != nil {
		return err
	}
	defer r.close()

	film := &filmData{Recording: recording, Marks: marks(recording.Actions)}
	gap := recording.End / maxExportedFrames / scene.Tick * scene.Tick
	reply, err := r.follow(&recording, 0)
	for ; err == nil; reply, err = r.nextShot(&recording, gap) {
		if film.Frames = append(film.Frames, reply.Frame); r.time == recording.End {
			break
		}
	}
	if failure, ok := errors.AsType[*Failure](err); ok && len(film.Frames) > 0 {
		film.Failure, err = failure.Report, nil
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return writePage(w, recording.Title, pageData{Film: film})
}

// nextShot goes on by gap, or if that is 0 until something happens, but stops at
// the end of a scene.
func (r *run) nextShot(recording *scene.Recording, gap scene.Millis) (*scene.Reply, error) {
	latest := recording.End
	if i := recording.CaptionAt(r.time + 1); i < len(recording.Captions) {
		latest = recording.Captions[i].Until
	}
	if gap == 0 {
		return r.step(recording, latest)
	}
	return r.follow(recording, min(r.time+gap+scene.Tick, latest))
}
