package cluster

import (
	"net/http"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// ContextName is that of the one context in a Kubeconfig.
const ContextName = "tardy"

// Kubeconfig is what a program needs to reach its listener.
type Kubeconfig struct {
	Address string
	CA      []byte
	// TokenFile takes the place of Token, for a token that changes.
	Token, TokenFile string
	Namespace        string
}

// YAML returns it as a kubeconfig file.
func (k Kubeconfig) YAML() ([]byte, error) {
	server := &api.Cluster{Server: "https://" + k.Address, CertificateAuthorityData: k.CA}
	return clientcmd.Write(oneContext(server, &api.AuthInfo{Token: k.Token, TokenFile: k.TokenFile}, k.Namespace))
}

// WriteKubeconfig writes a kubeconfig file with the harness's own access, which only this user can read.
func (c *Client) WriteKubeconfig(path string) error {
	own := c.Config
	server := &api.Cluster{
		Server: own.Host, TLSServerName: own.ServerName, InsecureSkipTLSVerify: own.Insecure,
		CertificateAuthority: own.CAFile, CertificateAuthorityData: own.CAData,
	}
	user := &api.AuthInfo{
		Token: own.BearerToken, TokenFile: own.BearerTokenFile, Exec: own.ExecProvider, AuthProvider: own.AuthProvider,
		ClientCertificate: own.CertFile, ClientCertificateData: own.CertData, ClientKey: own.KeyFile, ClientKeyData: own.KeyData,
		Impersonate: own.Impersonate.UserName, ImpersonateUID: own.Impersonate.UID,
		ImpersonateGroups: own.Impersonate.Groups, ImpersonateUserExtra: own.Impersonate.Extra,
	}
	if own.Proxy != nil {
		// A kubeconfig's proxy-url is the same for every request.
		address, err := own.Proxy(&http.Request{})
		if err != nil {
			return err
		}
		server.ProxyURL = address.String()
	}
	return clientcmd.WriteToFile(oneContext(server, user, ""), path)
}

func oneContext(server *api.Cluster, user *api.AuthInfo, namespace string) api.Config {
	const name = ContextName
	return api.Config{
		Clusters:       map[string]*api.Cluster{name: server},
		AuthInfos:      map[string]*api.AuthInfo{name: user},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}
}
