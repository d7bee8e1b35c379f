package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// KafkaSecurity describes the protected listeners of a secure broker.
type KafkaSecurity struct {
	// TLS checks no client, and MutualTLS requires a certificate.
	TLS, MutualTLS string
	// SASL, which is over TLS, and SASLPlaintext take PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512,
	// and OAUTHBEARER with any unsigned token that has not expired.
	SASL, SASLPlaintext string

	// PEM files: the authority behind both sides, and a client's certificate and key.
	CAFile, CertFile, KeyFile string
	User, Password            string
}

func (s *KafkaSecurity) listeners() []listener {
	return []listener{
		{"SSL", "SSL", &s.TLS},
		{"MUTUAL", "SSL", &s.MutualTLS},
		{"SASL_SSL", "SASL_SSL", &s.SASL},
		{"SASL_PLAINTEXT", "SASL_PLAINTEXT", &s.SASLPlaintext},
	}
}

func (s *KafkaSecurity) scramArguments() []string {
	credentials := fmt.Sprintf("=[name=%s,password=%s]", s.User, s.Password)
	return []string{"--add-scram", "SCRAM-SHA-256" + credentials, "--add-scram", "SCRAM-SHA-512" + credentials}
}

// prepare makes the credentials in dir, and adds the broker's side of them to properties.
func (s *KafkaSecurity) prepare(dir string, properties map[string]string) error {
	s.User, s.Password = "headwater", rand.Text()
	s.CAFile, s.CertFile, s.KeyFile = filepath.Join(dir, "ca.pem"), filepath.Join(dir, "client.pem"), filepath.Join(dir, "client.key")
	keystore := filepath.Join(dir, "broker.pem")

	properties["ssl.keystore.type"], properties["ssl.keystore.location"] = "PEM", keystore
	properties["ssl.truststore.type"], properties["ssl.truststore.location"] = "PEM", s.CAFile
	properties["listener.name.mutual.ssl.client.auth"] = "required"
	properties["sasl.enabled.mechanisms"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER"
	const modules = "org.apache.kafka.common.security."
	for _, prefix := range []string{"listener.name.sasl_ssl.", "listener.name.sasl_plaintext."} {
		properties[prefix+"plain.sasl.jaas.config"] = fmt.Sprintf("%splain.PlainLoginModule required user_%s=%q;", modules, s.User, s.Password)
		properties[prefix+"oauthbearer.sasl.jaas.config"] = modules +
			`oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`
		properties[prefix+"scram-sha-256.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
		properties[prefix+"scram-sha-512.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
	}

	authority, err := issue("authority", nil)
	if err != nil {
		return err
	}
	broker, brokerErr := issue("broker", authority)
	client, clientErr := issue("client", authority)
	if err := errors.Join(brokerErr, clientErr); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(s.CAFile, authority.certPEM, 0o600),
		os.WriteFile(s.CertFile, client.certPEM, 0o600),
		os.WriteFile(s.KeyFile, client.keyPEM, 0o600),
		os.WriteFile(keystore, slices.Concat(broker.keyPEM, broker.certPEM), 0o600))
}

type identity struct {
	template        *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM []byte
}

// issue makes a certificate for loopback or, with no issuer, an authority.
func issue(name string, issuer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	id := &identity{key: key, template: &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA:        issuer == nil, BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = id
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, id.template, issuer.template, key.Public(), issuer.key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	id.certPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	id.keyPEM = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return id, errors.Join(certErr, keyErr)
}
