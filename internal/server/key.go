package server

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"os"
	"strings"

	"github.com/countersign-ledger/countersign/internal/store/atomicfile"
)

const keyBlockType = "PRIVATE KEY"

// NewKey writes a new Ed25519 signing key, as PKCS #8 in PEM, and returns its
// public half in base64. It never replaces a file.
func NewKey(path string) (publicKey string, err error) {
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s already exists, and a log cannot be continued without its key; choose another name", path)
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(public), atomicfile.Write(path, pem.EncodeToMemory(&pem.Block{Type: keyBlockType, Bytes: der}))
}

func readKey(path string) (ed25519.PrivateKey, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the signing key cannot be read, and a log cannot be continued without it; check --data and --key: %w", err)
	}
	if block, _ := pem.Decode(data); block != nil && block.Type == keyBlockType {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // any failure gets the sentence below
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 key in PEM; give the file that `countersign key new` made", path)
}

// ParsePublicKey reads base64 or hex, and returns nil for anything but a key.
func ParsePublicKey(text string) ed25519.PublicKey {
	for _, decode := range []func(string) ([]byte, error){base64.StdEncoding.DecodeString, hex.DecodeString} {
		if key, err := decode(strings.TrimSpace(text)); err == nil && len(key) == ed25519.PublicKeySize {
			return key
		}
	}
	return nil
}

func publicHalf(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }
