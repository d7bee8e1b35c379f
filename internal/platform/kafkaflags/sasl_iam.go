package kafkaflags

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"

	"headwater/internal/platform/cli"
)

// iamMechanism signs each login with the keys that any AWS tool would find, and renews them as they expire.
func (f *saslFlags) iamMechanism() (sasl.Mechanism, error) {
	if *f != (saslFlags{name: f.name}) {
		return nil, cli.Usagef("%s takes no user and no password: it finds its keys as the AWS command line does", awsIAM)
	}
	settings, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return nil, fmt.Errorf("read the AWS settings: %w", err)
	}
	return aws.ManagedStreamingIAM(func(ctx context.Context) (aws.Auth, error) {
		ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
		defer cancel()
		keys, err := settings.Credentials.Retrieve(ctx)
		if err != nil {
			return aws.Auth{}, fmt.Errorf("find AWS keys: %w", err)
		}
		return aws.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}, nil
	}), nil
}
