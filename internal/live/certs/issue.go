package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	authorityName = "authority"
	clientName    = "client"

	lifetime = 10 * 365 * 24 * time.Hour
	// clockSkew makes a new certificate valid on a machine whose clock is behind.
	clockSkew = 24 * time.Hour
)

// Issue fills dir with a folder for the authority, one for clients and one for each
// server, whose hosts are given by id. It returns the folders that it wrote. Those
// that exist stay as they are, so a later call can add a server.
func Issue(dir string, hosts map[int]string) (written []string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	templates := []*x509.Certificate{
		{Subject: pkix.Name{CommonName: authorityName}, IsCA: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign},
		leaf(clientName, x509.ExtKeyUsageClientAuth),
	}
	for _, id := range slices.Sorted(maps.Keys(hosts)) {
		server := leaf(serverName(id), x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth)
		if ip := net.ParseIP(hosts[id]); ip != nil {
			server.IPAddresses = []net.IP{ip}
		} else {
			server.DNSNames = []string{hosts[id]}
		}
		templates = append(templates, server)
	}
	if exists(filepath.Join(dir, clientName)) && !exists(filepath.Join(dir, authorityName)) {
		return nil, fmt.Errorf("%s has certificates but not the folder %s, which signed them; put that back", dir, authorityName)
	}

	var authority *tls.Certificate
	for _, template := range templates {
		folder := filepath.Join(dir, template.Subject.CommonName)
		if !exists(folder) {
			if err := write(folder, template, authority); err != nil {
				return written, err
			}
			written = append(written, folder)
		}
		pair, err := loadPair(folder)
		if err != nil {
			return written, err
		}
		if !slices.Equal(pair.Leaf.DNSNames, template.DNSNames) || !slices.EqualFunc(pair.Leaf.IPAddresses, template.IPAddresses, net.IP.Equal) {
			return written, fmt.Errorf("%s is for another host; remove it to get a new one", folder)
		}
		if template.IsCA {
			authority = &pair
		}
	}
	return written, nil
}

func leaf(name string, uses ...x509.ExtKeyUsage) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: uses}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// write makes a key and its certificate, which signs itself if there is no authority.
func write(folder string, template *x509.Certificate, authority *tls.Certificate) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template.BasicConstraintsValid = true
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSkew), time.Now().Add(lifetime)
	signer := &tls.Certificate{Leaf: template, PrivateKey: key}
	if authority != nil {
		signer = authority
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	files := map[string]*pem.Block{
		certificateFile: {Type: "CERTIFICATE", Bytes: certificate},
		keyFile:         {Type: "PRIVATE KEY", Bytes: secret},
	}
	if authority != nil {
		files[authorityFile] = &pem.Block{Type: "CERTIFICATE", Bytes: authority.Leaf.Raw}
	}
	err = os.Mkdir(folder, 0o700)
	for name, block := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), pem.EncodeToMemory(block), 0o600))
	}
	return err
}
