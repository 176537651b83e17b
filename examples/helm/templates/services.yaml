{{- range $name, $port := include "samestory.ports" . | fromYaml }}
{{- if (index $.Values.services $name).replicas }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "samestory.name" (list $ $name) }}
  labels: {{- include "samestory.labels" (list $ $name) | nindent 4 }}
spec:
  {{- if ne $name "web" }}
  # The name resolves to every replica, and gRPC deals its calls out among them.
  clusterIP: None
  {{- end }}
  selector: {{- include "samestory.labels" (list $ $name) | nindent 4 }}
  ports:
    - { name: main, port: {{ $port }}, targetPort: main }
{{- end }}
{{- end }}
