{{- define "samestory.ports" -}}
{web: 7400, clusterer: 7410, enricher: 7411, scorer: 7412, scraper: 7413}
{{- end }}

{{/* These two take the list of the root and a service's name. */}}
{{- define "samestory.name" -}}
{{ (first .).Release.Name }}-{{ last . }}
{{- end }}

{{- define "samestory.labels" -}}
app.kubernetes.io/name: samestory
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}
