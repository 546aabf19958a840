//go:build e2e && linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"

	"k8s.io/client-go/rest"

	"github.com/kube-cred/kube-cred/test/fakecloud"
	"github.com/kube-cred/kube-cred/test/sandbox"
)

var portsTaken atomic.Int32

// freePort counts up below the ephemeral range. Nothing else listens in our network namespace.
func freePort() int { return 20000 + int(portsTaken.Add(1)) }

// cluster is a real kube-apiserver, with a CA and an etcd of its own, that asks the stand-in clouds about tokens.
type cluster struct {
	fakecloud.Cluster
	box   *sandbox.Box
	admin *http.Client
}

// startCluster starts one that the clouds describe, and where everyone whom they vouch for is an administrator.
func startCluster(b *sandbox.Box, name string) cluster {
	b.T.Helper()
	c := startUnlistedCluster(b, name)
	b.Cloud.SetCluster(c.Cluster)
	return c
}

// startUnlistedCluster is [startCluster] for one that the clouds do not know of yet.
func startUnlistedCluster(b *sandbox.Box, name string) cluster {
	b.T.Helper()
	ca, port, machine := fakecloud.NewCA(), freePort(), b.Another()
	c := cluster{box: b, Cluster: fakecloud.Cluster{Name: name, Server: fmt.Sprintf("https://127.0.0.1:%d", port), CA: ca.CertificatePEM(), Issuer: ca}}

	etcd, peer := fmt.Sprintf("http://127.0.0.1:%d", freePort()), fmt.Sprintf("http://127.0.0.1:%d", freePort())
	serve(machine, "etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	serving := ca.Server("")
	signingKey := machine.Write("signing.key", fakecloud.KeyPair{Key: fakecloud.NewRSAKey()}.KeyPEM())
	running := serve(machine, "kube-apiserver", "--etcd-servers="+etcd, fmt.Sprint("--secure-port=", port),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file="+machine.Write("serving.crt", serving.CertificatePEM()), "--tls-private-key-file="+machine.Write("serving.key", serving.KeyPEM()),
		"--service-account-issuer="+c.Server, "--service-account-key-file="+signingKey, "--service-account-signing-key-file="+signingKey,
		"--authorization-mode=RBAC", "--client-ca-file="+machine.Write("cluster.crt", c.CA),
		"--authentication-token-webhook-version=v1", "--authentication-token-webhook-cache-ttl=0s",
		"--authentication-token-webhook-config-file="+machine.Write("webhook.yaml", fmt.Sprintf(webhookConfig, b.Cloud.WebhookURL(name), machine.Path("ca.pem"))))

	admin := ca.Client(fakecloud.NewECKey(), "test", "system:masters")
	var err error
	c.admin, err = rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CAData: []byte(c.CA), CertData: []byte(admin.CertificatePEM()), KeyData: []byte(admin.KeyPEM()),
	}})
	b.Must(err)
	b.Await("the API server", func() bool {
		if running.Err() != nil {
			b.T.Fatal("the API server has ended")
		}
		ready, _ := c.request(http.MethodGet, "/readyz", "")
		hasNamespace, _ := c.request(http.MethodGet, "/api/v1/namespaces/default", "")
		return ready == http.StatusOK && hasNamespace == http.StatusOK
	})
	c.must(http.MethodPost, bindingsPath, fmt.Sprintf(binding, fakecloud.Group))
	return c
}

const (
	webhookConfig = `{apiVersion: v1, kind: Config, current-context: cloud, contexts: [{name: cloud, context: {cluster: cloud}}],
  clusters: [{name: cloud, cluster: {server: %q, certificate-authority: %q}}]}`

	bindingsPath = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
	binding      = `{"metadata": {"name": %[1]q}, "subjects": [{"kind": "Group", "name": %[1]q}], "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}}`
)

// serve runs a server until the test ends, and shows the end of its log if it stops sooner.
func serve(machine *sandbox.Box, program string, args ...string) (running context.Context) {
	machine.T.Helper()
	log, err := os.Create(machine.Path(program + ".log"))
	machine.Must(err)
	defer log.Close()
	server := exec.CommandContext(machine.T.Context(), sandbox.Tool(machine.T, "e2e/bin/"+program), args...)
	server.Dir, server.Env, server.Stdout, server.Stderr = machine.Home, machine.Environ(), log, log
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	machine.Must(server.Start())
	running, end := context.WithCancel(context.Background())
	go func() {
		defer end()
		if _ = server.Wait(); machine.T.Context().Err() == nil {
			text, _ := os.ReadFile(log.Name())
			machine.T.Errorf("%s ended early:\n%s", program, text[max(0, len(text)-2000):])
		}
	}()
	machine.T.Cleanup(func() { <-running.Done() })
	return running
}

// request acts as the cluster's administrator. The status is zero if no answer came.
func (c cluster) request(method, path, body string) (status int, reply []byte) {
	request, err := http.NewRequestWithContext(c.box.T.Context(), method, c.Server+path, strings.NewReader(body))
	c.box.Must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.admin.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	reply, _ = io.ReadAll(response.Body)
	return response.StatusCode, reply
}

func (c cluster) must(method, path, body string) []byte {
	c.box.T.Helper()
	status, reply := c.request(method, path, body)
	if status < http.StatusOK || status >= http.StatusMultipleChoices {
		c.box.T.Fatalf("%s %s gave %d: %s", method, path, status, reply)
	}
	return reply
}

// wantConfigMaps checks the names in the default namespace, in alphabetical order.
func (c cluster) wantConfigMaps(want ...string) {
	c.box.T.Helper()
	sandbox.WantEqual(c.box.T, "the config maps at "+c.Server, c.configMaps(), strings.Join(want, " "))
}

func (c cluster) configMaps() string {
	c.box.T.Helper()
	var list struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	c.box.Must(json.Unmarshal(c.must(http.MethodGet, "/api/v1/namespaces/default/configmaps", ""), &list))
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Metadata.Name)
	}
	return strings.Join(names, " ")
}
