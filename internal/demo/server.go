package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
)

const (
	maxCommandSize = 4 << 10
	maxViewers     = 500
	clientTimeout  = 10 * time.Second
)

// A Server shows a session to browsers.
//
// On a loopback address every page that it serves may command it, and no other
// site's may. Anywhere else, commands need the key in the presenter's link.
type Server struct {
	listener net.Listener
	address  netip.AddrPort
	key      string // empty on loopback
	seats    *semaphore.Weighted
}

// NewServer returns one that will take over the listener.
func NewServer(listener net.Listener) *Server {
	s := &Server{listener: listener, seats: semaphore.NewWeighted(maxViewers)}
	s.address, _ = netip.ParseAddrPort(listener.Addr().String()) // what does not parse is not loopback
	if !s.address.Addr().IsLoopback() {
		s.key = rand.Text()
	}
	return s
}

// Guarded reports whether commands need the key in the presenter's link.
func (s *Server) Guarded() bool { return s.key != "" }

// Links returns the address of the page for the presenter, and those at which others
// can watch. The key is in a fragment, which browsers never send.
func (s *Server) Links() (presenter string, viewers []string) {
	link := func(host, key string) string {
		return (&url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(int(s.address.Port()))), Path: "/", Fragment: key}).String()
	}
	host := s.address.Addr().String()
	switch {
	case !s.Guarded():
		return link(host, ""), nil
	case !s.address.Addr().IsUnspecified():
		return link(host, s.key), []string{link(host, "")}
	}
	// A laptop's name means nothing to the phones in a hall, so give its addresses.
	own, _ := net.InterfaceAddrs() // without them there is just the presenter's link
	for _, address := range own {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			viewers = append(viewers, link(network.IP.String(), ""))
		}
	}
	return link("localhost", s.key), viewers
}

// Serve returns when ctx ends.
func (s *Server) Serve(ctx context.Context, session *Session) error {
	var page bytes.Buffer
	data := &liveData{Lessons: lessons.All, Switches: session.course.Switches, Guarded: s.Guarded()}
	if err := writePage(&page, "", pageData{Live: data}); err != nil {
		return err
	}
	h := handlers{s, session}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page.Bytes()) })
	mux.HandleFunc("GET /state", h.stream)
	mux.HandleFunc("POST /command", h.forPresenter(h.command))
	mux.HandleFunc("POST /open", h.forPresenter(h.open))
	mux.HandleFunc("POST /save", h.forPresenter(h.save))
	mux.HandleFunc("POST /export", h.forPresenter(h.export))

	server := &http.Server{
		Handler:           s.guard(http.NewCrossOriginProtection().Handler(mux)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: clientTimeout,
		IdleTimeout:       time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// guard stops the two ways in which another site could pass for the page: framing
// it, and pointing a name of its own at the loopback address.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		host := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(host); !s.Guarded() && host != "localhost" && !address.IsLoopback() {
			http.Error(w, "The demo answers only as localhost. To show it under another name, start it with --listen.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type handlers struct {
	*Server
	session *Session
}

func (h handlers) forPresenter(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if h.Guarded() && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+h.key)) != 1 {
			answer(w, http.StatusForbidden, errors.New("only the presenter's link controls the demo"))
			return
		}
		next(w, r)
	}
}

// answer says how a request went. One that was understood and refused has status
// 200 too: a lecturer meets those all the time, and they are no fault of the page.
func answer(w http.ResponseWriter, status int, err error) {
	var body struct {
		Error string `json:"error,omitempty"`
	}
	if err != nil {
		body.Error = err.Error()
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a browser that has gone needs no answer
}

// stream sends each State as a server-sent event.
func (h handlers) stream(w http.ResponseWriter, r *http.Request) {
	if !h.seats.TryAcquire(1) {
		// The presenter's own machine gets in regardless.
		if from, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !from.Addr().IsLoopback() {
			answer(w, http.StatusServiceUnavailable, fmt.Errorf("the demo has its %d viewers", maxViewers))
			return
		}
	} else {
		defer h.seats.Release(1)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	for state, err := range h.session.Watch(r.Context()) {
		if err != nil || control.SetWriteDeadline(time.Now().Add(clientTimeout)) != nil {
			return
		}
		if _, err := fmt.Fprintf(w, "data: %s\n\n", state); err != nil || control.Flush() != nil {
			return
		}
	}
}

func (h handlers) command(w http.ResponseWriter, r *http.Request) {
	var command Command
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxCommandSize))
	if err == nil {
		err = scene.DecodeStrictly(text, &command)
	}
	if err != nil {
		answer(w, http.StatusBadRequest, fmt.Errorf("this is not a command, which is JSON of at most %d bytes: %w", maxCommandSize, err))
		return
	}
	err = h.session.Do(command)
	if _, malformed := errors.AsType[*MalformedError](err); malformed {
		answer(w, http.StatusBadRequest, err)
		return
	}
	answer(w, http.StatusOK, err)
}

func (h handlers) open(w http.ResponseWriter, r *http.Request) {
	recording, err := scene.ReadRecording(r.Body)
	if err == nil {
		err = h.session.Open(recording)
	}
	answer(w, http.StatusOK, err)
}

func (h handlers) save(w http.ResponseWriter, _ *http.Request) {
	recording := h.session.Recording()
	w.Header().Set("Content-Type", "application/octet-stream")
	_ = recording.Write(w) // a browser that has gone needs no answer
}

func (h handlers) export(w http.ResponseWriter, r *http.Request) {
	var page bytes.Buffer
	if err := h.session.course.Export(r.Context(), &page, h.session.Recording()); err != nil {
		answer(w, http.StatusOK, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = page.WriteTo(w)
}
