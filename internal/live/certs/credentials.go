// Package certs makes and loads the certificates of a real cluster.
//
// One authority signs them all. Any of them lets its holder be a client. Only one
// whose common name is that of a server lets it speak as that server.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// The files in the folder of one server or client.
const (
	authorityFile   = "ca.pem"
	certificateFile = "cert.pem"
	keyFile         = "key.pem"
)

func serverName(id int) string { return fmt.Sprintf("server-%d", id) }

// CheckServer returns an error unless certificate is that of the given server.
func CheckServer(certificate *x509.Certificate, id int) error {
	if name := certificate.Subject.CommonName; name != serverName(id) {
		return fmt.Errorf("the certificate is that of %q, not of %s", name, serverName(id))
	}
	return nil
}

// Credentials are what one server or client needs for mutual TLS.
type Credentials struct {
	own         tls.Certificate
	authorities *x509.CertPool
}

// Load reads a folder that [Issue] wrote. With no folder it returns nil.
func Load(dir string) (*Credentials, error) {
	if dir == "" {
		return nil, nil
	}
	own, err := loadPair(dir)
	if err != nil {
		return nil, fmt.Errorf("%w\nTLS needs a folder with %s, %s and %s, such as the server-1 or %s that 'raftlab certs' writes",
			err, authorityFile, certificateFile, keyFile, clientName)
	}
	path := filepath.Join(dir, authorityFile)
	authorities, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c := &Credentials{own, x509.NewCertPool()}
	if !c.authorities.AppendCertsFromPEM(authorities) {
		return nil, errors.New(path + " holds no certificate")
	}
	return c, nil
}

func loadPair(dir string) (tls.Certificate, error) {
	return tls.LoadX509KeyPair(filepath.Join(dir, certificateFile), filepath.Join(dir, keyFile))
}

// AsServer returns the settings for server id, whom others reach at host.
func (c *Credentials) AsServer(id int, host string) (*tls.Config, error) {
	if err := CheckServer(c.own.Leaf, id); err != nil {
		return nil, err
	}
	if err := c.own.Leaf.VerifyHostname(host); err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{c.own},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    c.authorities,
	}, nil
}

// ToServer returns the settings for dialling server id, or any server if id is 0.
func (c *Credentials) ToServer(id int) *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{c.own}, RootCAs: c.authorities}
	if id != 0 {
		config.VerifyConnection = func(state tls.ConnectionState) error { return CheckServer(state.PeerCertificates[0], id) }
	}
	return config
}
