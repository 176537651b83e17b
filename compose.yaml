# scripts/credentials.sh && docker compose up --build --wait      See docs/deployment.md.
name: samestory

x-environment: &environment
  SAMESTORY_SCRAPER__LISTEN: 0.0.0.0:7413
  SAMESTORY_SCRAPER__ADDRESS: dns:///scraper:7413
  SAMESTORY_ENRICHER__LISTEN: 0.0.0.0:7411
  SAMESTORY_ENRICHER__ADDRESS: dns:///enricher:7411
  SAMESTORY_SCORER__LISTEN: 0.0.0.0:7412
  SAMESTORY_SCORER__ADDRESS: dns:///scorer:7412
  SAMESTORY_CLUSTERER__LISTEN: 0.0.0.0:7410
  SAMESTORY_CLUSTERER__ADDRESS: dns:///clusterer:7410
  SAMESTORY_WEB__LISTEN: 0.0.0.0:7400
  SAMESTORY_METRICS__LISTEN: 0.0.0.0:9464
  SAMESTORY_SECURITY__CERTIFICATE: /run/secrets/certificate
  SAMESTORY_SECURITY__PRIVATE_KEY: /run/secrets/private_key
  SAMESTORY_SECURITY__CA: /run/secrets/ca
  SAMESTORY_SECURITY__READ_TOKENS: '["${READ_TOKEN:?run scripts/credentials.sh}"]'
  # The inner services never learn the token that writes to the store.
  SAMESTORY_SECURITY__WRITE_TOKENS: '["${SERVICE_TOKEN:?run scripts/credentials.sh}"]'

x-public: &public
  SAMESTORY_SECURITY__WRITE_TOKENS: '["${WRITE_TOKEN:?run scripts/credentials.sh}"]'

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  init: true
  # Longer than the setting drain_seconds.
  stop_grace_period: 45s
  environment: *environment
  # Your own settings, for all services, such as SAMESTORY_SCRAPER__OUTLETS=["headlines"].
  env_file: [{ path: samestory.env, required: false }]
  secrets: [certificate, private_key, ca]

x-healthcheck: &healthcheck
  interval: 15s
  timeout: 15s
  # The first start fetches and converts models.
  start_period: 15m

x-clusterer: &clusterer
  <<: *service
  build: { context: ., args: { SERVICE: clusterer, PLUGINS: "${CLUSTERER_PLUGINS:-}" } }
  command: [samestory, serve, clusterer]
  healthcheck: { <<: *healthcheck, test: [CMD, samestory, health, clusterer] }
  environment:
    <<: [*public, *environment]
    SAMESTORY_SECURITY__TOKEN: ${SERVICE_TOKEN}
    SAMESTORY_GRAPH__BUSY_REPLICAS: ${BUSY_REPLICAS:-2}
    SAMESTORY_CLUSTERER__DATABASE_URL: postgresql://samestory:${POSTGRES_PASSWORD}@postgres:5432/samestory
  volumes: [models:/models]
  networks: { default: { aliases: [clusterer] }, storage: {} }
  depends_on:
    postgres: { condition: service_healthy }
    enricher: { condition: service_healthy }
    scorer: { condition: service_healthy }

services:
  scraper:
    <<: *service
    build: { context: ., args: { SERVICE: scraper, PLUGINS: "${SCRAPER_PLUGINS:-}" } }
    command: [samestory, serve, scraper]
    healthcheck: { <<: *healthcheck, test: [CMD, samestory, health, scraper] }
    shm_size: 512m

  enricher:
    <<: *service
    build: { context: ., args: { SERVICE: enricher, PLUGINS: "${ENRICHER_PLUGINS:-}" } }
    command: [samestory, serve, enricher]
    healthcheck: { <<: *healthcheck, test: [CMD, samestory, health, enricher] }
    environment:
      <<: *environment
      SAMESTORY_ENRICHER__QDRANT_URL: http://qdrant:6333
      SAMESTORY_ENRICHER__QDRANT_API_KEY: ${QDRANT_API_KEY}
    volumes: [models:/models, entities:/data]
    networks: [default, storage]
    depends_on:
      qdrant: { condition: service_healthy }

  scorer:
    <<: *service
    build: { context: ., args: { SERVICE: scorer, PLUGINS: "${SCORER_PLUGINS:-}" } }
    command: [samestory, serve, scorer]
    healthcheck: { <<: *healthcheck, test: [CMD, samestory, health, scorer] }
    volumes: [models:/models]
    deploy: { replicas: 2 }

  clusterer:
    <<: *clusterer
    ports: ["127.0.0.1:7410:7410"]

  # Serves calls under the name `clusterer` too. All clusterers share the work of the queue.
  standby: *clusterer

  web:
    <<: *service
    build: { context: ., args: { SERVICE: web } }
    command: [samestory, serve, web]
    healthcheck: { <<: *healthcheck, test: [CMD, samestory, health, web] }
    environment:
      <<: [*public, *environment]
    ports: ["127.0.0.1:7400:7400"]
    depends_on:
      clusterer: { condition: service_healthy }

  postgres:
    <<: *confined
    image: postgres:17.12-bookworm
    user: postgres
    shm_size: 256m
    environment:
      POSTGRES_USER: samestory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/credentials.sh}
    healthcheck:
      # Over TCP, because while it sets up a new database it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, samestory]
      interval: 5s
      start_period: 1m
    volumes: [store:/var/lib/postgresql/data]
    networks: [storage]

  qdrant:
    <<: *confined
    image: qdrant/qdrant:v1.20.0-unprivileged
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?run scripts/credentials.sh}
    healthcheck:
      # The image has no HTTP client.
      test: [CMD, bash, -c, ":> /dev/tcp/127.0.0.1/6333"]
      interval: 5s
      start_period: 5m
    volumes: [vectors:/qdrant/storage]
    networks: [storage]

networks:
  # No way out, and out of the scraper's reach.
  storage: { internal: true }

volumes:
  store:
  vectors:
  entities:
  models:

secrets:
  certificate: { file: credentials/certificate.pem }
  private_key: { file: credentials/key.pem }
  ca: { file: credentials/ca.pem }
