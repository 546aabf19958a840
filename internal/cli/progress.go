package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/kube-cred/kube-cred/internal/sys/deadline"
)

// progress is one line on a terminal that is rewritten as work goes on. It makes way for prompts.
type progress struct {
	out io.Writer

	mu      sync.Mutex
	width   int
	prompts int
}

// startProgress returns one that shows nothing unless stderr is a terminal with no log on it.
func (a *app) startProgress(ctx context.Context) (context.Context, *progress) {
	if file, isFile := a.stderr.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) || a.settings.Verbose.On {
		return ctx, &progress{out: io.Discard}
	}
	p := &progress{out: a.stderr}
	return deadline.OnPause(ctx, func() func() {
		p.countPrompt(1)
		p.clear()
		return func() { p.countPrompt(-1) }
	}), p
}

func (p *progress) countPrompt(delta int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prompts += delta
}

func (p *progress) show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.prompts == 0 {
		p.width = max(p.width, len(text))
		_, _ = fmt.Fprintf(p.out, "\r%-*s", p.width, text)
	}
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.width > 0 {
		_, _ = fmt.Fprint(p.out, "\r"+strings.Repeat(" ", p.width)+"\r")
		p.width = 0
	}
}
