package kubeclient

import (
	"crypto/tls"
	"net/http"
	"sync"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/kube-cred/kube-cred/pkg/cred"
)

// transport shows the keeper's credential on each request.
type transport struct {
	keeper *keeper
	base   http.RoundTripper

	mu sync.Mutex
	// current is base until the certificate changes, since a connection keeps the one that it began with.
	current     http.RoundTripper
	certificate string
}

// RoundTrip repeats a request once after a 401, if there is a new credential and its body can be read again.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") != "" || isRedirectedElsewhere(request) {
		return t.base.RoundTrip(request)
	}
	credential, err := t.keeper.get(request.Context())
	if err != nil {
		return nil, closeBody(request, err)
	}
	response, err := t.send(request, credential)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}

	t.keeper.refuse(credential)
	again, canRepeat := rewound(request)
	if !canRepeat {
		return response, nil
	}
	fresh, err := t.keeper.get(request.Context())
	if err == nil && sameSecret(fresh, credential) {
		return response, closeBody(again, nil)
	}
	_ = response.Body.Close()
	if err != nil {
		return nil, closeBody(again, err)
	}
	return t.send(again, fresh)
}

func (t *transport) send(request *http.Request, credential cred.Credential) (*http.Response, error) {
	next, err := t.showing(credential)
	if err != nil {
		return nil, closeBody(request, err)
	}
	if credential.Token != "" {
		request = utilnet.CloneRequest(request)
		request.Header.Set("Authorization", "Bearer "+credential.Token)
	}
	return next.RoundTrip(request)
}

// showing returns a transport whose connections show the credential's certificate.
func (t *transport) showing(credential cred.Credential) (http.RoundTripper, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if credential.CertificatePEM == t.certificate || credential.CertificatePEM == "" {
		return t.current, nil
	}
	base := httpTransportOf(t.base)
	if base == nil || base.TLSClientConfig == nil {
		return t.base, nil
	}
	pair, err := tls.X509KeyPair([]byte(credential.CertificatePEM), []byte(credential.KeyPEM))
	if err != nil {
		return nil, cred.Errorf(cred.Other, "the client certificate cannot be used: %w", err)
	}
	settings := base.TLSClientConfig.Clone()
	settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	utilnet.CloseIdleConnectionsFor(t.current)
	// Not base.Clone: that would share the HTTP/2 connections, and so the old certificate.
	t.current = utilnet.SetTransportDefaults(&http.Transport{
		Proxy: base.Proxy, DialContext: base.DialContext, TLSClientConfig: settings,
		MaxIdleConnsPerHost: base.MaxIdleConnsPerHost, DisableCompression: base.DisableCompression,
	})
	t.certificate = credential.CertificatePEM
	return t.current, nil
}

// WrappedRoundTripper lets client-go close idle connections through this one.
func (t *transport) WrappedRoundTripper() http.RoundTripper {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

// httpTransportOf returns nil for a stream's transport, which is of another kind.
func httpTransportOf(roundTripper http.RoundTripper) *http.Transport {
	switch wrapper := roundTripper.(type) {
	case *http.Transport:
		return wrapper
	case utilnet.RoundTripperWrapper:
		return httpTransportOf(wrapper.WrappedRoundTripper())
	}
	return nil
}

// isRedirectedElsewhere keeps the token from a host that the API server, or something behind it, points to.
func isRedirectedElsewhere(request *http.Request) bool {
	first := request
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	return first.URL.Host != request.URL.Host || first.URL.Scheme != request.URL.Scheme
}

func rewound(request *http.Request) (again *http.Request, possible bool) {
	if request.Body == nil || request.Body == http.NoBody {
		return request, true
	}
	if request.GetBody == nil {
		return nil, false
	}
	body, err := request.GetBody()
	again = utilnet.CloneRequest(request)
	again.Body = body
	return again, err == nil
}

// closeBody does what a transport must for a request that it does not send, and returns err.
func closeBody(request *http.Request, err error) error {
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return err
}
