package web

import (
	"context"
	"sync"
)

type callKey struct{}

// Call follows the requests that one SDK call makes.
type Call struct {
	mu     sync.Mutex
	latest Exchange
}

// Watch returns a context for one SDK call, and what will tell how its requests ended.
func Watch(ctx context.Context) (context.Context, *Call) {
	call := &Call{}
	return context.WithValue(ctx, callKey{}, call), call
}

// Exchange returns how the call's latest request ended. Build messages from it,
// not from an SDK's error, which may quote a whole reply and may have lost its cause.
func (c *Call) Exchange() Exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest
}

func (c *Call) record(exchange Exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = exchange
}
