package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/sys/deadline"
	"github.com/kube-cred/kube-cred/internal/sys/environ"
	"github.com/kube-cred/kube-cred/internal/sys/terminal"
	"github.com/kube-cred/kube-cred/pkg/cache"
	"github.com/kube-cred/kube-cred/pkg/cred"
)

func (a *app) env() environ.Env { return environ.Of(cred.Runtime{Env: a.environment}) }

// begin completes a command's options from the environment, and returns the context that bounds its work.
// A first signal ends that, so that locks are released; a second ends us.
func (a *app) begin(command *cobra.Command) (context.Context, context.CancelFunc, error) {
	complete := a.settings.Complete
	if a.call = a.calls[command]; a.call != nil {
		complete = a.call.Complete
	}
	if err := complete(a.env()); err != nil {
		return nil, nil, err
	}
	interruptible, stop := signal.NotifyContext(command.Context(), endingSignals()...)
	context.AfterFunc(interruptible, stop)
	ctx, cancel := deadline.New(interruptible, cmp.Or(a.settings.Timeout, cloud.DefaultTimeout), cmp.Or(a.settings.Timeout, deadline.PromptLimit))
	return ctx, func() {
		cancel()
		stop()
	}, nil
}

// endingSignals leaves out those that we were started to ignore, as under nohup.
func endingSignals() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT}, signal.Ignored), syscall.SIGTERM)
}

func (a *app) runtime(mayReadStdin bool) (cred.Runtime, *cache.Cache) {
	return a.settings.Runtime(cred.Runtime{Env: a.environment, Terminal: terminal.Find(a.env(), mayReadStdin), Log: a.note})
}
