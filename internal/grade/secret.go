package grade

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const minSecret = 16

// A Secret is the course's, from which the hidden seeds derive. It stays in the
// grader: a run gets its one seed, which says nothing of the secret.
type Secret []byte

// ReadSecret reads a secret from a file.
func ReadSecret(file string) (Secret, error) {
	text, err := os.ReadFile(file)
	if text = bytes.TrimSpace(text); err == nil && len(text) < minSecret {
		err = fmt.Errorf("%s is too short for a secret; it needs %d random characters or more", file, minSecret)
	}
	return text, err
}

// MakeSecret writes a new secret to file, for this user's eyes alone. If there is
// one already, it does nothing.
func MakeSecret(file string) (made bool, err error) {
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return false, err
	}
	created, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false, err
	}
	_, err = fmt.Fprintln(created, rand.Text())
	return true, errors.Join(err, created.Sync(), created.Close())
}

func (s Secret) derive(purpose string) uint64 {
	mac := hmac.New(sha256.New, s)
	mac.Write([]byte(purpose))
	return binary.BigEndian.Uint64(mac.Sum(nil))
}

// firstSeed returns where a lab's hidden seeds begin: far above the public ones,
// and low enough for JavaScript and spreadsheets to keep every digit.
func (s Secret) firstSeed(lab string) uint64 {
	const floor = 100_000_000_000_000
	return floor + s.derive("hidden seeds of "+lab)%(8*floor)
}

// Fingerprint tells secrets apart without giving them away.
func (s Secret) Fingerprint() string { return fmt.Sprintf("%08x", s.derive("fingerprint")>>32) }
