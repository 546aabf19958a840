//go:build unix

package binary

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/kube-cred/kube-cred/internal/cloud/all"
	"github.com/kube-cred/kube-cred/pkg/cache"
	"github.com/kube-cred/kube-cred/pkg/cred"
	"github.com/kube-cred/kube-cred/test/sandbox"
)

// sourceInProcess makes the user's source here in the test, with the box's variables and none of the test's own.
func (u user) sourceInProcess(store cred.Cache) cred.Source {
	u.T.Helper()
	call, err := all.ParseArgs(u.Args("get-token"))
	u.Must(err)
	source, err := call.Cloud.Source(cred.Runtime{Env: cred.NewEnv(u.Environ()), Cache: store})
	u.Must(err)
	return source
}

func TestTwoIdentitiesAtOnceInOneProcess(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, alice user) {
		box := alice.Another()
		bob := user{sandbox.User{Box: box, Identity: box.Become(alice.Provider, "bob"), Provider: alice.Provider}}
		shared := &cache.Cache{Dir: alice.CacheDir()}
		var calls sync.WaitGroup
		for _, u := range []user{alice, bob} {
			source := u.sourceInProcess(shared)
			for i := range 8 {
				calls.Go(func() {
					runtime := cred.Runtime{}
					if i%2 == 0 {
						runtime.Cache = shared
					}
					credential, err := runtime.Get(t.Context(), source)
					if name, _ := u.Cloud.Review(credential.Token, sandbox.Cluster); err != nil || name != u.Username {
						t.Errorf("%s's source gave %q, %v", u.Username, name, err)
					}
				})
			}
		}
		calls.Wait()
	})
}

func TestAKeptSourceOutlivesACancellationAndItsFirstToken(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, u user) {
		source := u.sourceInProcess(nil)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := source.Credential(cancelled); err == nil {
			t.Error("a cancelled call made a request")
		}
		u.Cloud.SetLifetime(3 * time.Second)
		first, err := source.Credential(t.Context())
		u.Must(err)

		u.Cloud.SetLifetime(time.Hour)
		time.Sleep(time.Until(first.Expiry))
		second, err := source.Credential(t.Context())
		u.Must(err)
		name, err := u.Cloud.Review(second.Token, sandbox.Cluster)
		u.Must(err)
		sandbox.WantEqual(t, "the second token's user", name, u.Username)
	})
}
