//go:build unix

package sandbox

import (
	"io"
	"os"

	"github.com/creack/pty"
)

// Terminal is a process whose stdin and stderr are its controlling terminal, as under kubectl. Its stdout is a pipe.
type Terminal struct {
	*Process
	keyboard *os.File
}

// StartInTerminal starts kube-cred at a terminal.
func (b *Box) StartInTerminal(args ...string) Terminal {
	b.T.Helper()
	return b.Command("kube-cred", args...).InTerminal()
}

// ShellInTerminal starts a script at a terminal, with args as its "$@".
func (b *Box) ShellInTerminal(script string, args ...string) Terminal {
	b.T.Helper()
	return b.Command("/bin/bash", append([]string{"-c", script, "bash"}, args...)...).InTerminal()
}

// InTerminal starts the process at a terminal.
func (p *Process) InTerminal() Terminal {
	b := p.box
	b.T.Helper()
	keyboard, device, err := pty.Open()
	b.Must(err)
	defer device.Close()
	b.T.Cleanup(func() { _ = keyboard.Close() })

	p.Stdin, p.Stderr, p.SysProcAttr.Setctty, p.drained = device, device, true, make(chan struct{})
	p.Begin()
	go func() {
		_, _ = io.Copy(&p.stderr, keyboard)
		close(p.drained)
	}()
	return Terminal{p, keyboard}
}

// Type waits for a prompt and then sends keys.
func (t Terminal) Type(prompt, keys string) Terminal {
	t.box.T.Helper()
	t.AwaitOutput(prompt)
	_, err := t.keyboard.WriteString(keys)
	t.box.Must(err)
	return t
}
