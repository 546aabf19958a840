package gke_test

import (
	"testing"

	"github.com/kube-cred/kube-cred/test/fakecloud"
)

// TestMain gives the examples a stand-in cloud, and the credentials that a real program finds in its environment.
func TestMain(m *testing.M) {
	cloud, leave := fakecloud.Enter()
	defer leave()
	fakecloud.Setenv(fakecloud.GKE().AddIdentity(cloud, "deployer").Env)
	cloud.ServeCluster(fakecloud.Cluster{Name: "prod"})
	m.Run()
}
