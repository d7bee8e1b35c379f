//go:build !interop

package testenv

// ApacheKafka reports whether Brokers is Apache Kafka, as it is under the build
// tag interop, rather than the embedded broker.
const ApacheKafka = false
