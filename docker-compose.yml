# Headwater with Kafka, PostgreSQL, Prometheus and Grafana, on one machine.
# Every port is on loopback. docs/guides/deploy.md lists the variables that .env may set.
name: headwater

x-headwater: &headwater
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 45s
  environment:
    HEADWATER_DATABASE_URL: postgres://headwater@postgres:5432/headwater?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:-headwater}
    HEADWATER_BROKERS: kafka:19092
    HEADWATER_TOKEN: ${HEADWATER_TOKEN:-headwater}
    HEADWATER_LOG_FORMAT: json

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:${KAFKA_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${KAFKA_PORT:-9092},INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_MESSAGE_MAX_BYTES: 20971520 # room for a 16 MiB record
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    environment:
      POSTGRES_USER: headwater
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-headwater}
    healthcheck:
      <<: *health
      # Over TCP, which the server that first fills the volume does not offer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, headwater]

  ingest:
    <<: *headwater
    command: [ingest, run, --listen, ":9464"]
    ports: ["127.0.0.1:${INGEST_PORT:-9464}:9464"]
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/readyz"]

  query:
    <<: *headwater
    command: [query, serve, --listen, ":8080"]
    ports: ["127.0.0.1:${QUERY_PORT:-8080}:8080"]
    depends_on:
      ingest: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    configs:
      - { source: token, target: /etc/prometheus/token, mode: 0444 } # Prometheus runs as nobody
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-headwater}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/headwater.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

configs:
  token:
    content: ${HEADWATER_TOKEN:-headwater}

volumes:
  kafka:
  postgres:
  prometheus:
  grafana:
