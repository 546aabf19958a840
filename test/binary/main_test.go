//go:build unix

// Package binary tests the built kube-cred against the stand-in clouds.
package binary

import (
	"slices"
	"testing"

	"github.com/kube-cred/kube-cred/test/fakecloud"
	"github.com/kube-cred/kube-cred/test/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func eksToken(flags ...string) []string {
	return slices.Concat([]string{"eks", "get-token", "--cluster-name", sandbox.Cluster}, flags)
}

func gkeToken(flags ...string) []string { return slices.Concat([]string{"gke", "get-token"}, flags) }

func aksToken(flags ...string) []string { return slices.Concat([]string{"aks", "get-token"}, flags) }

type user struct {
	sandbox.User
}

func newUser(t *testing.T, provider fakecloud.Provider) user {
	t.Helper()
	return user{sandbox.NewUser(t, provider)}
}

func (u user) serveCluster() fakecloud.Cluster {
	return u.Cloud.ServeCluster(fakecloud.Cluster{Name: sandbox.Cluster})
}

func onEveryCloud(t *testing.T, test func(*testing.T, user)) {
	t.Helper()
	t.Parallel()
	for _, provider := range fakecloud.Providers() {
		t.Run(provider.Name, func(t *testing.T) { test(t, newUser(t, provider)) })
	}
}
