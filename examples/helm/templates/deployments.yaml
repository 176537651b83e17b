{{- $ports := include "samestory.ports" . | fromYaml }}
{{- range $name, $port := $ports }}
{{- $own := index $.Values.services $name }}
{{- if $own.replicas }}

{{- /* The inner services never learn the token that writes to the store. */}}
{{- $secrets := dict "READ_TOKEN" "READ_TOKEN" "WRITE_TOKEN" (has $name (list "clusterer" "web") | ternary "WRITE_TOKEN" "SERVICE_TOKEN") }}
{{- $env := dict
  (printf "SAMESTORY_%s__LISTEN" (upper $name)) (printf "0.0.0.0:%v" $port)
  "SAMESTORY_METRICS__LISTEN" "0.0.0.0:9464"
  "SAMESTORY_SECURITY__CERTIFICATE" "/tls/tls.crt"
  "SAMESTORY_SECURITY__PRIVATE_KEY" "/tls/tls.key"
  "SAMESTORY_SECURITY__CA" "/tls/ca.crt"
  "SAMESTORY_SECURITY__READ_TOKENS" `["$(READ_TOKEN)"]`
  "SAMESTORY_SECURITY__WRITE_TOKENS" `["$(WRITE_TOKEN)"]` }}
{{- range $peer, $number := omit $ports "web" }}
{{- $host := include "samestory.name" (list $ $peer) }}
{{- $_ := set $env (printf "SAMESTORY_%s__ADDRESS" (upper $peer)) (printf "dns:///%s:%v" $host $number) }}
{{- $_ := set $env (printf "SAMESTORY_%s__SERVER_NAME" (upper $peer)) $peer }}
{{- end }}
{{- if eq $name "clusterer" }}
{{- $_ := set $secrets "SAMESTORY_SECURITY__TOKEN" "SERVICE_TOKEN" }}
{{- $_ := set $secrets "SAMESTORY_CLUSTERER__DATABASE_URL" "DATABASE_URL" }}
{{- else if eq $name "enricher" }}
{{- $_ := set $secrets "SAMESTORY_ENRICHER__QDRANT_API_KEY" "QDRANT_API_KEY" }}
{{- $_ := set $env "SAMESTORY_ENRICHER__QDRANT_URL" (required "qdrantUrl must name a Qdrant server" $.Values.qdrantUrl) }}
{{- /* Replicas that each looked names up would come to link them differently. */}}
{{- $_ := set $env "SAMESTORY_ENTITIES__RESOLVE" "off" }}
{{- end }}
{{- $entities := and (eq $name "enricher") $.Values.entitiesClaim }}
{{- if $entities }}
{{- $_ := set $env "SAMESTORY_ENTITIES__BASE" "/entities/entities.sqlite" }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "samestory.name" (list $ $name) }}
  labels: {{- include "samestory.labels" (list $ $name) | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  # The first start fetches and converts models.
  progressDeadlineSeconds: 1200
  selector:
    matchLabels: {{- include "samestory.labels" (list $ $name) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "samestory.labels" (list $ $name) | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # Their variables would begin with SAMESTORY_ too, and be taken for settings.
      enableServiceLinks: false
      # Longer than the setting drain_seconds.
      terminationGracePeriodSeconds: 45
      # As `init` does in Compose: the pod's first process then reaps what Chromium leaves.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson ($own.nodeSelector | default dict) }}
      tolerations: {{ toJson ($own.tolerations | default list) }}
      containers:
        - name: {{ $name }}
          image: {{ printf "%s-%s:%s" $.Values.image.repository $name (toString ($.Values.image.tag | default $.Chart.AppVersion)) | quote }}
          command: [samestory, serve, {{ $name }}]
          ports:
            - { name: main, containerPort: {{ $port }} }
            - { name: metrics, containerPort: 9464 }
          env:
            {{- range $variable, $key := $secrets }}
            - name: {{ $variable }}
              valueFrom:
                secretKeyRef: { name: {{ quote $.Values.secret }}, key: {{ $key }}, optional: {{ eq $key "QDRANT_API_KEY" }} }
            {{- end }}
            {{- range $variable, $value := mergeOverwrite $env $.Values.env ($own.env | default dict) }}
            - { name: {{ quote $variable }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }} }
            {{- end }}
          # This fails while the store or Qdrant is down, which no restart would mend.
          readinessProbe:
            exec: { command: [samestory, health, {{ $name }}] }
            periodSeconds: 15
            timeoutSeconds: 15
          resources: {{ toJson ($own.resources | default dict) }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: models, mountPath: /models }
            - { name: shm, mountPath: /dev/shm }
            {{- if $entities }}
            - { name: entities, mountPath: /entities, readOnly: true }
            {{- end }}
      volumes:
        - { name: tls, secret: { secretName: {{ quote $.Values.tlsSecret }}, defaultMode: 288 } }
        - { name: data, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: 512Mi } }
        {{- if and $.Values.modelsClaim (has $name (list "clusterer" "enricher" "scorer")) }}
        - { name: models, persistentVolumeClaim: { claimName: {{ quote $.Values.modelsClaim }} } }
        {{- else }}
        - { name: models, emptyDir: {} }
        {{- end }}
        {{- if $entities }}
        - { name: entities, persistentVolumeClaim: { claimName: {{ quote $entities }}, readOnly: true } }
        {{- end }}
{{- end }}
{{- end }}
