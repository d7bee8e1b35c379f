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

const (
	oauthBearer = "OAUTHBEARER"
	awsIAM      = "AWS_MSK_IAM"
	mechanisms  = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, " + oauthBearer + " or " + awsIAM
)

type saslFlags struct {
	name, user, password, passwordFile string
	// These are for OAUTHBEARER.
	tokenURL, scope, extensions string
}

func (f *saslFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "sasl-mechanism", "", "how to log in to Kafka: "+mechanisms)
	flags.StringVar(&f.user, "sasl-user", "", "Kafka user `name`, or OAuth client ID")
	flags.StringVar(&f.password, "sasl-password", "",
		"Kafka `password`, OAuth client secret or token; prefer the variable or a file, since others can see a command line")
	flags.StringVar(&f.passwordFile, "sasl-password-file", "", "`file` that holds the password")
	flags.StringVar(&f.tokenURL, "sasl-token-url", "", "`URL` at which an OAuth client gets its tokens")
	flags.StringVar(&f.scope, "sasl-scope", "", "OAuth `scopes` to ask for, with spaces between them")
	flags.StringVar(&f.extensions, "sasl-extensions", "", "OAUTHBEARER extensions, as `KEY=VALUE,...`")
}

func (f *saslFlags) is(mechanism string) bool { return strings.EqualFold(f.name, mechanism) }

func (f *saslFlags) mechanism() (sasl.Mechanism, error) {
	switch {
	case *f == (saslFlags{}):
		return nil, nil
	case f.is(oauthBearer):
		return f.oauthMechanism()
	case f.tokenURL != "" || f.scope != "" || f.extensions != "":
		return nil, cli.Usagef("--sasl-token-url, --sasl-scope and --sasl-extensions need --sasl-mechanism %s", oauthBearer)
	case f.is(awsIAM):
		return f.iamMechanism()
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
	return mechanism, f.checkPassword()
}

func (f *saslFlags) checkPassword() error {
	if (f.password == "") == (f.passwordFile == "") {
		return cli.Usagef("--sasl-mechanism needs either HEADWATER_SASL_PASSWORD or --sasl-password-file, and not both")
	}
	_, err := f.currentPassword()
	return err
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
