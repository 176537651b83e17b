# See docs/deployment.md.

image:
  # Each service runs REPOSITORY-SERVICE:TAG, built from the Dockerfile.
  repository: samestory
  # By default, the chart's appVersion.
  tag: ""
  pullSecrets: []

# A Secret with DATABASE_URL, SERVICE_TOKEN, WRITE_TOKEN, READ_TOKEN and, if needed, QDRANT_API_KEY.
secret: samestory
# A Secret with tls.crt, tls.key and ca.crt, for the names scraper, enricher, scorer and clusterer.
tlsSecret: samestory-tls
qdrantUrl: http://qdrant:6333

# A claim that every pod can write to. Without one, each fetches and converts its models at start.
modelsClaim: ""
# A claim that holds entities.sqlite, which the enrichers then read.
entitiesClaim: ""

# Settings for all services, such as SAMESTORY_SCRAPER__OUTLETS: '["headlines"]'.
env: {}

# Each also takes env, nodeSelector and tolerations. With no replicas, a service is left out.
services:
  clusterer:
    replicas: 2
    resources: { requests: { cpu: "1", memory: 2Gi } }
  enricher:
    replicas: 2
    resources: { requests: { cpu: "2", memory: 2Gi } }
  scorer:
    replicas: 2
    resources: { requests: { cpu: 500m, memory: 1Gi } }
  scraper:
    replicas: 1
    resources: { requests: { cpu: 250m, memory: 1Gi } }
  web:
    replicas: 1
    resources: { requests: { cpu: 100m, memory: 256Mi } }
