{{- /*
The API server checks these itself, so nothing of ours has to be up. It allows two authorizer checks in an expression, and
28 in a policy. Takes (list $ RESOURCE), and ends where the validations begin.
*/}}
{{- define "forgeyard.admission" -}}
{{- $name := print "forgeyard-ai-" (trimPrefix "ai" (last .)) -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "forgeyard.metadata" (list (first .) $name "") }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny, Audit]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "forgeyard.metadata" (list (first .) $name "") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # What is checked cannot be changed afterwards.
      - {apiGroups: [ai.forgeyard.dev], apiVersions: ["*"], resources: [{{ last . }}], operations: [CREATE]}
{{- end }}
{{- $core := "authorizer.group('').resource" }}
{{- $here := "namespace(request.namespace)" }}
{{- range $resource := list "aitasks" "aiagentruns" }}
{{ include "forgeyard.admission" (list $ $resource) }}
  variables:
    - {name: kind, expression: "has(object.spec.subject.object) ? object.spec.subject.object.kind : ''"}
    - {name: name, expression: "has(object.spec.subject.object) ? object.spec.subject.object.name : ''"}
    # A Job's pods may have any name.
    - {name: pod, expression: "variables.kind == 'Pod' ? variables.name : ''"}
    - name: maps
      expression: "has(object.spec.evidence) ? object.spec.evidence.filter(e, has(e.configMap)).map(e, e.configMap.name) : []"
  validations:
    - expression: "variables.kind == '' || {{ $core }}('pods').subresource('log').{{ $here }}.name(variables.pod).check('get').allowed()"
      message: a task quotes its subject's logs, and you may not get pods/log here
      reason: Forbidden
    - expression: "variables.kind == '' || {{ $core }}('pods').{{ $here }}.name(variables.pod).check('get').allowed()"
      message: a task quotes its subject's status, and you may not get pods here
      reason: Forbidden
    - expression: "variables.kind != 'Job' || authorizer.group('batch').resource('jobs').{{ $here }}.name(variables.name).check('get').allowed()"
      message: a task quotes its subject's status, and you may not get that Job
      reason: Forbidden
    {{- range until 16 }}
    - expression: "size(variables.maps) <= {{ . }} || {{ $core }}('configmaps').{{ $here }}.name(variables.maps[{{ . }}]).check('get').allowed()"
      messageExpression: "'a task quotes its evidence, and you may not get the ConfigMap ' + variables.maps[{{ . }}]"
      reason: Forbidden
    {{- end }}
    {{- if eq $resource "aiagentruns" }}
    - expression: "variables.kind != 'Job' || !('CompareRuns' in object.spec.capabilities) || authorizer.group('batch').resource('jobs').{{ $here }}.check('list').allowed()"
      message: CompareRuns tells of other Jobs, and you may not list them
      reason: Forbidden
    {{- end }}
---
{{- end }}
{{- $task := "authorizer.group('ai.forgeyard.dev').resource(object.spec.target.kind == 'AiTask' ? 'aitasks' : 'aiagentruns').namespace(request.namespace).name(object.spec.target.name)" }}
{{ include "forgeyard.admission" (list $ "aidecisions") }}
  validations:
    # The operator tries this one, and looks for its words, before it honours an Apply or an Approve.
    - expression: object.spec.by.user == request.userInfo.username
      messageExpression: "'spec.by.user must be your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: "{{ $task }}.check('get').allowed()"
      messageExpression: "'you may not get the ' + object.spec.target.kind + ' that you are deciding on'"
      reason: Forbidden
    - expression: "!(object.spec.action in ['Apply', 'Approve']) || !request.userInfo.username.startsWith('system:serviceaccount:')"
      message: a person applies and approves, and a service account cannot
      reason: Forbidden
    - expression: "object.spec.action != 'Apply' || {{ $task }}.check('apply').allowed()"
      message: Apply needs the verb apply on its target, which the role forgeyard-ai-agent-execute has
      reason: Forbidden
    - expression: "object.spec.action != 'Approve' || {{ $task }}.check('approve').allowed()"
      message: Approve needs the verb approve on aiagentruns, which the role forgeyard-ai-approve has
      reason: Forbidden
