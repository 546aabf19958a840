//go:build unix

package main

import (
	"debug/buildinfo"
	"strings"
	"testing"

	"github.com/kube-cred/kube-cred/test/fakecloud"
	"github.com/kube-cred/kube-cred/test/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func runProvider(b *sandbox.Box, args ...string) sandbox.Result {
	b.T.Helper()
	return b.Exec(sandbox.ProviderBinary(b.T), args...)
}

func TestItAnswersGetTokenFromTheSameCacheAsKubeCred(t *testing.T) {
	for _, cloud := range fakecloud.Providers() {
		t.Run(cloud.Name, func(t *testing.T) {
			u := sandbox.NewUser(t, cloud)
			// A provider's exec passes this on.
			u.Set("TF_PLUGIN_MAGIC_COOKIE", "set")
			runProvider(u.Box, u.Args("get-token")...).Is(u.Username)
			u.Do("get-token").Is(u.Username)
			u.WantRequests(cloud.TokenRoute, 1)
			runProvider(u.Box, u.Args("get-token", "--no-such-flag")...).Fails(2, "--no-such-flag")
		})
	}
}

func TestItSaysWhatItIsWhenRunByHand(t *testing.T) {
	b := sandbox.New(t)
	runProvider(b).Exits(2, "install")
	runProvider(b, "--help").OK("CLOUD get-token")
	runProvider(b, "install", "--help").OK("--into")
}

func TestKubeCredLinksNoneOfTheProvider(t *testing.T) {
	build, err := buildinfo.ReadFile(sandbox.Binary())
	if err != nil || len(build.Deps) == 0 {
		t.Fatalf("kube-cred lists no modules: %v", err)
	}
	for _, module := range build.Deps {
		if strings.Contains(module.Path, "terraform-plugin") || strings.HasSuffix(module.Path, "/go-plugin") {
			t.Errorf("kube-cred links %s", module.Path)
		}
	}
}
