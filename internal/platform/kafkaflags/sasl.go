package kafkaflags

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"headwater/internal/platform/cli"
)

const mechanisms = "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"

type saslFlags struct {
	name, user, password, passwordFile string
}

func (f *saslFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "sasl-mechanism", "", "how to log in to Kafka: "+mechanisms)
	flags.StringVar(&f.user, "sasl-user", "", "Kafka user `name`")
	flags.StringVar(&f.password, "sasl-password", "", "Kafka `password`; prefer the variable or a file, since others can see a command line")
	flags.StringVar(&f.passwordFile, "sasl-password-file", "", "`file` that holds the Kafka password")
}

func (f *saslFlags) mechanism() (sasl.Mechanism, error) {
	if *f == (saslFlags{}) {
		return nil, nil
	}
	scramLogin := func(context.Context) (scram.Auth, error) {
		password, err := f.currentPassword()
		return scram.Auth{User: f.user, Pass: password}, err
	}
	var mechanism sasl.Mechanism
	switch strings.ToUpper(f.name) {
	case "PLAIN":
		mechanism = plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := f.currentPassword()
			return plain.Auth{User: f.user, Pass: password}, err
		})
	case "SCRAM-SHA-256":
		mechanism = scram.Sha256(scramLogin)
	case "SCRAM-SHA-512":
		mechanism = scram.Sha512(scramLogin)
	default:
		return nil, cli.Usagef("--sasl-mechanism must be %s", mechanisms)
	}
	if f.user == "" {
		return nil, cli.Usagef("--sasl-mechanism needs --sasl-user")
	}
	if (f.password == "") == (f.passwordFile == "") {
		return nil, cli.Usagef("--sasl-mechanism needs either HEADWATER_SASL_PASSWORD or --sasl-password-file, and not both")
	}
	_, err := f.currentPassword()
	return mechanism, err
}

// currentPassword reads the file at each login, so a change needs no restart.
func (f *saslFlags) currentPassword() (string, error) {
	if f.passwordFile == "" {
		return f.password, nil
	}
	text, err := readText("--sasl-password-file", f.passwordFile)
	if err != nil {
		return "", err
	}
	password := strings.TrimRight(string(text), "\r\n")
	if password == "" {
		return "", errors.New("--sasl-password-file: the file is empty")
	}
	return password, nil
}
