//go:build slow

// Package viewtest drives pages in a real Chromium or Chrome, found on PATH.
package viewtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// patience ends a wait for something that will never come. It is no test of speed.
const patience = time.Minute

// A Browser shows one page. Its methods end the test on an error.
type Browser struct {
	t   testing.TB
	ctx context.Context

	mu       sync.Mutex
	problems []string
}

// Open starts a browser on the page at address. The test fails if the page logs an
// error, throws, or asks anything of another host.
func Open(t testing.TB, address string, width, height int) *Browser {
	t.Helper()
	home, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	// chromedp's defaults switch off background networking, and the sandbox for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"))
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closePage := chromedp.NewContext(allocator)
	b := &Browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		closePage()
		stopBrowser()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, problem := range b.problems {
			t.Error(problem)
		}
	})
	// The first call owns the browser, so it gets no deadline.
	err = chromedp.Listen(ctx, func(event any) {
		if problem := problemIn(event, home); problem != "" {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.problems = append(b.problems, problem)
		}
	})
	if err != nil {
		t.Fatalf("starting Chromium, which must be on PATH: %v", err)
	}
	b.Run(chromedp.EmulateViewport(int64(width), int64(height)), chromedp.Navigate(address))
	return b
}

func problemIn(event any, home *url.URL) string {
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		if thrown := event.ExceptionDetails.Exception; thrown != nil {
			return "the page threw: " + thrown.Description
		}
		return "the page threw: " + event.ExceptionDetails.Text
	case *runtime.EventConsoleAPICalled:
		if event.Type == runtime.ConsoleAPICalledTypeError && len(event.Args) > 0 {
			return fmt.Sprintf("the page logged an error: %s%s", event.Args[0].Value, event.Args[0].Description)
		}
	case *log.EventEntryAdded:
		if event.Entry.Level == log.EntryLevelError {
			return fmt.Sprintf("the browser logged an error: %.300s", event.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if to, err := url.Parse(event.Request.URL); err == nil && to.Host != "" && to.Host != home.Host {
			return "the page asked for " + event.Request.URL
		}
	}
	return ""
}

// Run performs the actions in order. Give selectors as chromedp.CSS: a plain string
// is searched for as text too, and found in the page's style sheet.
func (b *Browser) Run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.get(chromedp.Steps(actions...))
}

// get performs an action and returns its value.
func (b *Browser) get[T any](action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// Eval returns the value of a JavaScript expression, awaited.
func (b *Browser) Eval[T any](expression string) T {
	b.t.Helper()
	return b.get(chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Dark sets the system's colour scheme.
func (b *Browser) Dark(dark bool) {
	b.t.Helper()
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if dark {
		scheme.Value = "dark"
	}
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

// CPU returns how much the page's process has used so far. Unlike real time, that
// means the same on a busy machine.
func (b *Browser) CPU() time.Duration {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, performance.Enable, performance.EnableParams{}); err != nil {
		b.t.Fatal(err)
	}
	all, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	for _, metric := range all.Metrics {
		if metric.Name == "ProcessTime" {
			return time.Duration(metric.Value * float64(time.Second))
		}
	}
	b.t.Fatalf("the browser reports no ProcessTime: %v", err)
	return 0
}

// Screenshot writes what the window shows as a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	if err := os.WriteFile(path, b.get(chromedp.CaptureScreenshot()), 0o644); err != nil {
		b.t.Fatal(err)
	}
}
