apiVersion: v2
name: samestory
description: Groups news articles into events and stories. PostgreSQL and Qdrant are not included.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
