// Package memo does a piece of work once for all who ask, within one request or one listing.
package memo

import (
	"context"
	"sync"
)

// Value remembers one result, a failure too. The zero value is ready, and safe for concurrent use.
type Value[T any] struct {
	create sync.Once
	turn   chan struct{}

	done   bool
	result T
	err    error
}

// Get returns the remembered result, or does the work. A failure under a context that has
// ended is not remembered, since it says nothing of what another caller would get.
func (v *Value[T]) Get(ctx context.Context, work func(context.Context) (T, error)) (T, error) {
	v.create.Do(func() { v.turn = make(chan struct{}, 1) })
	if !acquire(ctx, v.turn) {
		return *new(T), context.Cause(ctx)
	}
	defer func() { <-v.turn }()
	if !v.done {
		v.result, v.err = work(ctx)
		v.done = v.err == nil || ctx.Err() == nil
	}
	return v.result, v.err
}

// acquire takes a free turn even under a context that has ended, so that a result at hand is still given.
func acquire(ctx context.Context, turn chan<- struct{}) bool {
	select {
	case turn <- struct{}{}:
		return true
	default:
	}
	select {
	case turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// Map is a [Value] for each key.
type Map[T any] struct {
	mu     sync.Mutex
	values map[string]*Value[T]
}

// Get is [Value.Get] for one key. Work for different keys runs side by side.
func (m *Map[T]) Get(ctx context.Context, key string, work func(context.Context) (T, error)) (T, error) {
	m.mu.Lock()
	if m.values == nil {
		m.values = map[string]*Value[T]{}
	}
	value := m.values[key]
	if value == nil {
		value = &Value[T]{}
		m.values[key] = value
	}
	m.mu.Unlock()
	return value.Get(ctx, work)
}
