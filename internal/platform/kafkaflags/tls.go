package kafkaflags

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/spf13/pflag"

	"headwater/internal/platform/cli"
)

type tlsFlags struct {
	enabled                               bool
	caFile, certFile, keyFile, serverName string
}

func (f *tlsFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.enabled, "tls", false, "reach Kafka over TLS; any other --tls flag implies this")
	flags.StringVar(&f.caFile, "tls-ca-file", "", "PEM `file` of the authorities to trust in place of the system's")
	flags.StringVar(&f.certFile, "tls-cert-file", "", "PEM `file` of the client certificate, for mutual TLS")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "PEM `file` of the client certificate's key")
	flags.StringVar(&f.serverName, "tls-server-name", "", "`name` that brokers' certificates bear, if not their host's")
}

func (f *tlsFlags) config() (*tls.Config, error) {
	if *f == (tlsFlags{}) {
		return nil, nil
	}
	if (f.certFile == "") != (f.keyFile == "") {
		return nil, cli.Usagef("--tls-cert-file and --tls-key-file must be given together")
	}
	config := &tls.Config{ServerName: f.serverName}
	if f.caFile != "" {
		authorities, err := readText("--tls-ca-file", f.caFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--tls-ca-file: %s holds no PEM certificate", f.caFile)
		}
	}
	if f.certFile != "" {
		// Each connection reads the files again, so a renewal needs no restart.
		config.GetClientCertificate = f.certificate
		if _, err := f.certificate(nil); err != nil {
			return nil, err
		}
	}
	return config, nil
}

func (f *tlsFlags) certificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	chain, err := readText("--tls-cert-file", f.certFile)
	if err != nil {
		return nil, err
	}
	key, err := readText("--tls-key-file", f.keyFile)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	return &certificate, nil
}
