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

	"golang.org/x/text/encoding"

	"github.com/countersign-ledger/countersign/internal/store/atomicfile"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/internal/text/charset"
)

const keyBlockType = "PRIVATE KEY"

// NewKey writes a new Ed25519 signing key, as PKCS #8 in PEM, and returns its
// public half in base64. It never replaces a file.
func NewKey(path string) (publicKey string, err error) {
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s already exists, and a log cannot be continued without its key; choose another name", path)
	}
	keys, err := addKey(path, nil)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(keys.Public()), nil
}

// addKey writes a key file that has a new key in front of the earlier ones.
func addKey(path string, earlier keyring.SigningKeys) (keyring.SigningKeys, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	keys := append(keyring.SigningKeys{key}, earlier...)
	var file []byte
	for _, key := range keys {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			return nil, err
		}
		file = append(file, pem.EncodeToMemory(&pem.Block{Type: keyBlockType, Bytes: der})...)
	}
	return keys, atomicfile.Write(path, file)
}

func readKeys(path string) (keys keyring.SigningKeys, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, keyUnread(err)
	}
	text, _ := charset.Decode(data, encoding.Nop) // what is not text holds no key
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // any failure gets the sentence below
		key, ok := parsed.(ed25519.PrivateKey)
		if !ok || block.Type != keyBlockType {
			break
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s is not an Ed25519 key in PEM; give the file that `countersign key new` made", path)
	}
	// Decoding skips a block that it cannot read, which would leave a replaced key in force, or lose one.
	if strings.Count(text, keyBlockType+"-----") != 2*len(keys) {
		return nil, fmt.Errorf("%s is damaged: one of its keys cannot be read; put back your safe copy of it", path)
	}
	return keys, nil
}

func keyUnread(err error) error {
	return fmt.Errorf("the signing key cannot be read, and a log cannot be continued without it; check --data and --key: %w", err)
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
