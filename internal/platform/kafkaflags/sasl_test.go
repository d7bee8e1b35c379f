package kafkaflags

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"headwater/pipeline"
)

func connection(t *testing.T, args ...string) (pipeline.Kafka, error) {
	t.Helper()
	cmd := new(cobra.Command)
	flags := Add(cmd)
	if err := cmd.ParseFlags(append(args, "--brokers=unused.invalid:9092")); err != nil {
		t.Fatal(err)
	}
	return flags.Connection()
}

// greeting returns what a login would send first. Nothing is sent.
func greeting(t *testing.T, kafka pipeline.Kafka) string {
	t.Helper()
	_, first, err := kafka.SASL.Authenticate(t.Context(), "b-1.invalid.kafka.eu-west-1.amazonaws.com:9098")
	if err != nil {
		t.Fatal(err)
	}
	return string(first)
}

func TestIAMSignsWithTheEnvironmentsKeys(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "KEYID", "AWS_SECRET_ACCESS_KEY": "hidden", "AWS_SESSION_TOKEN": "session", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	kafka, err := connection(t, "--sasl-mechanism=aws_msk_iam")
	if err != nil || kafka.TLS == nil || kafka.SASL.Name() != "AWS_MSK_IAM" {
		t.Fatalf("got %+v, %v", kafka, err)
	}
	signed := greeting(t, kafka)
	for _, want := range []string{`"KEYID/`, "/eu-west-1/kafka-cluster/", `"session"`, "x-amz-signature"} {
		if !strings.Contains(signed, want) || strings.Contains(signed, "hidden") {
			t.Errorf("%s lacks %s, or has the secret", signed, want)
		}
	}
}

func TestATokenFileIsReadAtEachLogin(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	save := func(token string) {
		if err := os.WriteFile(file, []byte(token+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("first")
	kafka, err := connection(t, "--sasl-mechanism=OAUTHBEARER", "--sasl-password-file="+file, "--sasl-extensions=pool=p1")
	if err != nil {
		t.Fatal(err)
	}
	save("second")
	if got, want := greeting(t, kafka), "n,,\x01auth=Bearer second\x01pool=p1\x01\x01"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoginsThatCannotWorkAreRefused(t *testing.T) {
	const client = "--sasl-mechanism=OAUTHBEARER --sasl-password=secret "
	for args, want := range map[string]string{
		"--sasl-mechanism=OAUTHBEARER":                                         "HEADWATER_SASL_PASSWORD",
		client + "--sasl-user=id":                                              "needs both",
		client + "--sasl-extensions=ab":                                        "KEY=VALUE",
		client + "--sasl-user=id --sasl-token-url=http://issuer.invalid/token": "https://",
		"--sasl-mechanism=PLAIN --sasl-scope=a":                                "need --sasl-mechanism OAUTHBEARER",
		"--sasl-mechanism=AWS_MSK_IAM --sasl-user=a":                           "takes no user",
	} {
		if _, err := connection(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
