# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: aiagentruns.ai.forgeyard.dev
spec:
  group: ai.forgeyard.dev
  names:
    categories:
    - forgeyard
    kind: AiAgentRun
    plural: aiagentruns
    singular: aiagentrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
      name: Reason
      type: string
    - jsonPath: .status.spent.steps
      name: Steps
      type: integer
    - jsonPath: .status.recommendation.reproduction.verdict
      name: Reproduction
      type: string
    - jsonPath: .status.verification.outcome
      name: Fix
      priority: 1
      type: string
    - jsonPath: .status.usage.cost
      name: Cost
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.recommendation.summary
      name: Summary
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AiAgentRun investigates a failure in bounded steps. A model picks each step, the broker checks and takes it, and a person approves any that has an effect. What it found is written once to status.recommendation.
        properties:
          spec:
            description: What to find out, with which tools and within which limits. Only control can be changed.
            properties:
              budget:
                description: 'Hard limits, with a task''s defaults. Policy fills in and caps them: see status.budget. Time that is spent paused or waiting for approval does not count.'
                nullable: true
                properties:
                  maxCost:
                    description: Cost over all attempts at the providers' prices, as a decimal string such as "0.10".
                    maxLength: 16
                    nullable: true
                    pattern: ^[0-9]{1,9}(\.[0-9]{1,6})?$
                    type: string
                  maxDuration:
                    description: Time for the whole, with waiting for the subject, queueing and a cold start.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                      rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                  maxSandboxJobs:
                    description: The default is 5, and more for a bisect and a repair.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxSteps:
                    description: Model steps and tool steps together, with the plan. The default is 16, and 3 more for each round of a repair.
                    format: int32
                    maximum: 48.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  maxTotalTokens:
                    description: Prompt and generated tokens over all attempts.
                    format: int64
                    maximum: 100000000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              capabilities:
                default:
                - ReadRun
                - ReadLogs
                - SearchEvidence
                - CompareRuns
                description: The tools that it may ask for. The default is those that only read. CreateRecommendation need not be listed.
                items:
                  enum:
                  - ReadRun
                  - ReadLogs
                  - SearchEvidence
                  - CompareRuns
                  - DraftPatch
                  - RequestReproduction
                  - CreateRecommendation
                  - RequestBisect
                  - RequestRepair
                  - OpenChangeProposal
                  type: string
                maxItems: 16
                type: array
              control:
                default: Run
                description: Pause and Cancel stop the step that is under way. Cancel is final.
                enum:
                - Run
                - Pause
                - Cancel
                type: string
              dataClasses:
                description: Classes to add to those that policy gives the evidence.
                items:
                  enum:
                  - Public
                  - Internal
                  - Confidential
                  - Restricted
                  - SourceCode
                  - SecurityEvidence
                  - PersonalData
                  type: string
                maxItems: 8
                type: array
              evidence:
                description: More to read, such as reports or source files in a ConfigMap.
                items:
                  properties:
                    artifact:
                      description: 'An artifact of the run: its name in GitHub, and its path in GitLab and Jenkins.'
                      maxLength: 255
                      minLength: 1
                      nullable: true
                      type: string
                    configMap:
                      description: An entry of a ConfigMap in the task's namespace, in data or binaryData.
                      nullable: true
                      properties:
                        key:
                          description: The entry's key.
                          maxLength: 240
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    diff:
                      description: 'The changes of the run''s pull or merge request. They make the evidence SourceCode. Write `diff: {}`.'
                      nullable: true
                      type: object
                    file:
                      description: The path of a file in the repository, at the run's commit. It makes the evidence SourceCode.
                      maxLength: 255
                      minLength: 1
                      nullable: true
                      type: string
                    format:
                      description: How to read it. By default its content decides. Any may be gzipped, or several in a zip.
                      enum:
                      - Log
                      - JUnit
                      - Diff
                      - Sarif
                      - Coverage
                      - Pipeline
                      - Timings
                      - Template
                      - Billing
                      - Prices
                      - Metrics
                      - Objects
                      - Runbook
                      - History
                      - Guidance
                      - Text
                      - null
                      nullable: true
                      type: string
                    optional:
                      description: If true, the task goes on without it when it cannot be read, and lists it in status.context.missing.
                      type: boolean
                    prometheus:
                      description: The subject's usage, or the requests that parameters.slos name, from Prometheus.
                      nullable: true
                      properties:
                        connection:
                          description: The name of an AiConnection that grants this namespace Read.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - connection
                      type: object
                    upload:
                      description: The id of a file that `forgeyard ai explain-failure --upload` has sent to the broker. It serves one task.
                      maxLength: 26
                      nullable: true
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMap, upload, artifact, file, diff and prometheus
                    rule: '[has(self.configMap), has(self.upload), has(self.artifact), has(self.file), has(self.diff), has(self.prometheus)].filter(set, set).size() == 1'
                maxItems: 16
                type: array
              fixedOrder:
                description: If true, code takes each capability once, in the order listed, and no model plans or picks a step.
                type: boolean
              goal:
                description: What to find out, in your own words.
                maxLength: 2000
                minLength: 1
                type: string
              repair:
                description: How RequestRepair looks for a fix.
                nullable: true
                properties:
                  files:
                    description: Files to show the drafter first, before those that the failure and the bisect point at.
                    items:
                      maxLength: 255
                      minLength: 1
                      type: string
                    maxItems: 4
                    type: array
                  maxRounds:
                    description: The most patches to draft. The default is 3.
                    format: int32
                    maximum: 8.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                type: object
              sandbox:
                description: What a reproduction, a bisect and a repair run. A person writes it, and no model can change it.
                nullable: true
                properties:
                  command:
                    description: The command. It runs as user 65532 with HOME=/tmp, and no token, Secret or network.
                    items:
                      maxLength: 8192
                      type: string
                    maxItems: 32
                    type: array
                  image:
                    description: The image. Without one, the failed container's image and command are run, if a policy has agents.reproduceSubject.
                    maxLength: 512
                    minLength: 1
                    nullable: true
                    type: string
                  nodeSelector:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    description: The nodes that may run it.
                    maxProperties: 32
                    type: object
                  repeats:
                    description: How many times a reproduction runs it. The default is 3.
                    format: int32
                    maximum: 20.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  resources:
                    description: For each Job. The default limits are 1 CPU, 1Gi of memory and 1Gi of disk.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          maxLength: 32
                          maximum: 2147483647.0
                          minimum: 0.0
                          pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                          x-kubernetes-int-or-string: true
                        description: 'As for a container, such as nvidia.com/gpu: 1 and memory: 24Gi.'
                        maxProperties: 16
                        type: object
                      requests:
                        additionalProperties:
                          maxLength: 32
                          maximum: 2147483647.0
                          minimum: 0.0
                          pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                          x-kubernetes-int-or-string: true
                        description: 'As for a container, such as cpu: "2".'
                        maxProperties: 16
                        type: object
                    type: object
                  runtimeClassName:
                    description: Such as gvisor.
                    maxLength: 253
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  timeout:
                    description: The deadline of each Job. The default is 5m.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                      rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                  tolerations:
                    description: The taints that it tolerates.
                    items:
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. Unset means all three.
                          maxLength: 16
                          nullable: true
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. With none, and the operator Exists, every taint is tolerated.
                          maxLength: 317
                          nullable: true
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          maxLength: 6
                          nullable: true
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated. Unset means for ever.
                          format: int64
                          maximum: 1000000000.0
                          minimum: -1000000000.0
                          nullable: true
                          type: integer
                        value:
                          description: The taint's value, for Equal.
                          maxLength: 63
                          nullable: true
                          type: string
                      type: object
                    maxItems: 16
                    type: array
                type: object
                x-kubernetes-validations:
                - message: a command needs an image
                  rule: has(self.image) || !has(self.command)
              source:
                description: A repository for the sandbox. The broker puts its files in the command's working directory, with no credential and no .git.
                nullable: true
                properties:
                  branch:
                    description: The branch that a fix is for. The default is revision if that is a branch. With no revision, it is the CI run's, or else the default branch.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                  connection:
                    description: An AiConnection to GitHub or GitLab that grants this namespace Read on the repository. The default is that of subject.ci.
                    maxLength: 253
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  good:
                    description: A commit, branch or tag that passes, for a bisect. The default is the commit of the last CI run that passed.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                  repeats:
                    description: How many Jobs must agree on each commit or patch. The default is 1, which cannot tell a flaky command from a steady one.
                    format: int32
                    maximum: 5.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  repository:
                    description: Such as acme/pay. The default is that of subject.ci.
                    maxLength: 255
                    nullable: true
                    pattern: ^\.*[\w-][\w .-]*(/\.*[\w-][\w .-]*)*$
                    type: string
                  revision:
                    description: The commit, branch or tag that fails. The default is the CI run's commit, or else branch, or else the default branch.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set both connection and repository, or neither
                  rule: has(self.connection) == has(self.repository)
              subject:
                description: What the run is about. Its tools reach nothing else but the evidence below.
                properties:
                  ci:
                    description: A run, change or pipeline in GitHub Actions, GitLab CI or Jenkins. If it is still running, a task that explains a failure waits for a job to fail.
                    nullable: true
                    properties:
                      attempt:
                        description: Which attempt of the run. The default is the latest.
                        format: int32
                        maximum: 100000.0
                        minimum: 1.0
                        nullable: true
                        type: integer
                      changeProposal:
                        description: The number of a pull or merge request, in quotes, for the latest failed run of its head. A study takes its diff, and its head's latest run.
                        maxLength: 18
                        nullable: true
                        pattern: ^[0-9]+$
                        type: string
                      connection:
                        description: The name of an AiConnection that grants this namespace Read on the repository.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      job:
                        description: The id of one job, in quotes, to leave the rest of its run out.
                        maxLength: 19
                        nullable: true
                        pattern: ^[0-9]+$
                        type: string
                      pipeline:
                        description: The path of a pipeline's definition, such as .github/workflows/ci.yml. It makes the evidence SourceCode.
                        maxLength: 255
                        minLength: 1
                        nullable: true
                        type: string
                      repository:
                        description: Such as acme/pay. For Jenkins, the project's path through its folders.
                        maxLength: 255
                        pattern: ^\.*[\w-][\w .-]*(/\.*[\w-][\w .-]*)*$
                        type: string
                      revision:
                        description: The commit, branch or tag to read that at. The default is the default branch.
                        maxLength: 255
                        minLength: 1
                        nullable: true
                        type: string
                      run:
                        description: The id of a workflow run or pipeline, or a build's number, in quotes. In a multibranch project it is BRANCH/NUMBER.
                        maxLength: 255
                        nullable: true
                        pattern: ^([^/]+/)?[0-9]{1,19}$
                        type: string
                    required:
                    - connection
                    - repository
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of run, job, changeProposal and pipeline
                      rule: '[has(self.run), has(self.job), has(self.changeProposal), has(self.pipeline)].filter(set, set).size() == 1'
                    - message: revision goes with pipeline
                      rule: '!has(self.revision) || has(self.pipeline)'
                    - message: attempt goes with run
                      rule: '!has(self.attempt) || has(self.run)'
                  named:
                    description: Something else, known only through spec.evidence.
                    nullable: true
                    properties:
                      kind:
                        description: What sort of thing it is.
                        enum:
                        - Run
                        - Job
                        - Failure
                        - ChangeProposal
                        - Pipeline
                        - Project
                        - Component
                        - Migration
                        - Deployment
                        - Infrastructure
                        type: string
                      name:
                        description: What your team calls it.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - kind
                    - name
                    type: object
                  object:
                    description: An object in the task's namespace. If it is still running, a task that explains a failure waits for it to fail.
                    nullable: true
                    properties:
                      apiGroup:
                        description: The object's API group. The kind implies it.
                        maxLength: 253
                        nullable: true
                        type: string
                      kind:
                        description: The object's kind.
                        enum:
                        - Job
                        - Pod
                        - TaskRun
                        - PipelineRun
                        - Workflow
                        - Deployment
                        - CronJob
                        type: string
                      name:
                        description: The object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      uid:
                        description: If set, a later object of the same name does not count.
                        maxLength: 36
                        nullable: true
                        type: string
                    required:
                    - kind
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: apiGroup must be batch for a Job or CronJob, apps for a Deployment, empty for a Pod, tekton.dev for a TaskRun or PipelineRun, and argoproj.io for a Workflow
                      rule: '!has(self.apiGroup) || self.apiGroup == (self.kind in [''Job'', ''CronJob''] ? ''batch'' : self.kind == ''Deployment'' ? ''apps'' : self.kind == ''Pod'' ? '''' : self.kind == ''Workflow'' ? ''argoproj.io'' : ''tekton.dev'')'
                type: object
                x-kubernetes-validations:
                - message: set exactly one of object, ci and named
                  rule: '[has(self.object), has(self.ci), has(self.named)].filter(set, set).size() == 1'
            required:
            - goal
            - subject
            type: object
            x-kubernetes-validations:
            - message: 'only spec.control can be changed: create a new AiAgentRun'
              rule: 'self.goal == oldSelf.goal && self.subject == oldSelf.subject && self.capabilities == oldSelf.capabilities && (has(self.evidence) ? has(oldSelf.evidence) && self.evidence == oldSelf.evidence : !has(oldSelf.evidence)) && (has(self.dataClasses) ? has(oldSelf.dataClasses) && self.dataClasses == oldSelf.dataClasses : !has(oldSelf.dataClasses)) && (has(self.budget) ? has(oldSelf.budget) && self.budget == oldSelf.budget : !has(oldSelf.budget)) && (has(self.source) ? has(oldSelf.source) && self.source == oldSelf.source : !has(oldSelf.source)) && (has(self.repair) ? has(oldSelf.repair) && self.repair == oldSelf.repair : !has(oldSelf.repair)) && (has(self.fixedOrder) && self.fixedOrder) == (has(oldSelf.fixedOrder) && oldSelf.fixedOrder) && (has(self.sandbox) ? has(oldSelf.sandbox) && self.sandbox == oldSelf.sandbox : !has(oldSelf.sandbox))'
            - message: Cancel is final
              rule: oldSelf.control != 'Cancel' || self.control == 'Cancel'
            - message: 'an agent''s evidence is in ConfigMaps: for a CI service''s artifacts and files, use an AiTask'
              rule: '!has(self.evidence) || self.evidence.all(e, has(e.configMap) || has(e.upload))'
            - message: 'a pipeline has no one failure to look into: name one of its runs'
              rule: '!has(self.subject.ci) || !has(self.subject.ci.pipeline)'
            - message: spec.source needs a connection and a repository, unless the subject is a CI run
              rule: '!has(self.source) || has(self.source.connection) || has(self.subject.ci)'
            - message: 'spec.source is for a sandbox: give spec.sandbox an image and a command'
              rule: '!has(self.source) || (has(self.sandbox) && has(self.sandbox.command) && size(self.sandbox.command) > 0)'
            - message: 'RequestBisect and RequestRepair need spec.source. For a CI run''s own repository, set source: {}'
              rule: has(self.source) || self.capabilities.all(c, !(c in ['RequestBisect', 'RequestRepair']))
            - message: OpenChangeProposal takes only a verified patch, so it needs RequestRepair
              rule: '!(''OpenChangeProposal'' in self.capabilities) || ''RequestRepair'' in self.capabilities'
            - message: with fixedOrder no model picks a step, so list capabilities without ReadLogs, SearchEvidence and DraftPatch
              rule: '!(has(self.fixedOrder) && self.fixedOrder) || self.capabilities.all(c, !(c in [''ReadLogs'', ''SearchEvidence'', ''DraftPatch'']))'
            - message: 'a Deployment or CronJob has no one failure to look into: name one of its pods or Jobs'
              rule: '!has(self.subject.object) || !(self.subject.object.kind in [''Deployment'', ''CronJob''])'
            - message: 'a named subject has no logs of its own: list some under spec.evidence'
              rule: '!has(self.subject.named) || (has(self.evidence) && size(self.evidence) > 0)'
            - message: 'an agent reads its evidence again at each step, so it takes no upload: use a ConfigMap'
              rule: '!has(self.evidence) || self.evidence.all(e, !has(e.upload))'
          status:
            default:
              observedGeneration: -1
            description: How the run is going, and what it found. Only the operator writes it.
            nullable: true
            properties:
              budget:
                description: The limits that it was given.
                nullable: true
                properties:
                  maxCost:
                    description: Cost over all attempts at the providers' prices, as a decimal string such as "0.10".
                    maxLength: 16
                    nullable: true
                    pattern: ^[0-9]{1,9}(\.[0-9]{1,6})?$
                    type: string
                  maxDuration:
                    description: Time for the whole, with waiting for the subject, queueing and a cold start.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                      rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                  maxSandboxJobs:
                    description: The default is 5, and more for a bisect and a repair.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxSteps:
                    description: Model steps and tool steps together, with the plan. The default is 16, and 3 more for each round of a repair.
                    format: int32
                    maximum: 48.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  maxTotalTokens:
                    description: Prompt and generated tokens over all attempts.
                    format: int64
                    maximum: 100000000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              candidates:
                description: The route's candidates. Each model step tries them in order.
                items:
                  properties:
                    maxQueueWait:
                      description: How long to wait for a turn on the provider, for its pod to be free, and for that to get a node. The default is 2m.
                      maxLength: 20
                      nullable: true
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                        rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                    provider:
                      description: The name of an AiProvider.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    reviewer:
                      description: If true, it answers no task and drafts no patch. It reads each patch that has passed the sandbox, and can only object.
                      type: boolean
                    rolledBack:
                      description: If true, no new task tries it.
                      type: boolean
                    secondOpinion:
                      description: If true, it is asked after a task has been answered, and its answer is shown beside the first.
                      type: boolean
                    shadow:
                      description: If true, it is asked after a task has been answered, and its answer is compared but not shown. It need not have passed the gate.
                      type: boolean
                    share:
                      description: The percentage of tasks that try it. The others go on to the next. The same evidence always falls the same way.
                      format: int32
                      maximum: 100.0
                      minimum: 0.0
                      nullable: true
                      type: integer
                  required:
                  - provider
                  type: object
                  x-kubernetes-validations:
                  - message: a candidate is a shadow or a second opinion, not both
                    rule: '!(has(self.shadow) && self.shadow && has(self.secondOpinion) && self.secondOpinion)'
                  - message: a reviewer is neither a shadow nor a second opinion
                    rule: '!(has(self.reviewer) && self.reviewer && (has(self.shadow) && self.shadow || has(self.secondOpinion) && self.secondOpinion))'
                maxItems: 8
                type: array
              conditions:
                description: Succeeded is Unknown while it runs, then True or False for good. Ready, Reconciling and Stalled mirror it.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      maxLength: 40
                      type: string
                    message:
                      description: Why, and what to do about it, for people.
                      maxLength: 1024
                      type: string
                    observedGeneration:
                      description: The generation that this describes.
                      format: int64
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      enum:
                      - GatheringEvidence
                      - WaitingForSubject
                      - BrokerUnavailable
                      - Queued
                      - Starting
                      - Running
                      - AwaitingApproval
                      - Paused
                      - Succeeded
                      - Ready
                      - TenantNotEnabled
                      - Disabled
                      - TaskTypeNotAllowed
                      - InvalidPolicy
                      - SubjectNotFound
                      - NothingFailed
                      - EvidenceUnavailable
                      - NoRoute
                      - NoUsableProvider
                      - DeadlineExceeded
                      - StoreFailed
                      - SecretInEvidence
                      - ProviderNotFound
                      - Suspended
                      - TenantNotAllowed
                      - DataClassNotAllowed
                      - ProviderNotAllowed
                      - EgressNotAllowed
                      - ResidencyNotMet
                      - NotEvaluated
                      - EvaluationFailed
                      - ModelChanged
                      - RolledBack
                      - CircuitOpen
                      - BudgetExceeded
                      - SpendLimitReached
                      - RateLimitReached
                      - QueueTimeout
                      - Unschedulable
                      - PodRejected
                      - ImagePullFailed
                      - WeightsUnavailable
                      - ChecksumMismatch
                      - OutOfMemory
                      - EngineCrashed
                      - StartupTimeout
                      - Preempted
                      - PodLifetimeExceeded
                      - PodLost
                      - CredentialsUnavailable
                      - ProviderUnavailable
                      - ProviderRejected
                      - RateLimited
                      - QuotaExhausted
                      - ContextTooSmall
                      - ModelRefused
                      - InvalidAnswer
                      - OutcomeUnknown
                      - JoinedCallFailed
                      - Cancelled
                      - StepsExhausted
                      - Stalled
                      - ForbiddenAction
                      - ToolNotAllowed
                      - InvalidInput
                      - OutOfScope
                      - NotApproved
                      - ApprovalExpired
                      - SandboxUnavailable
                      - NoGoodCommit
                      - NotVerified
                      - BranchExists
                      - TargetNotFound
                      - DigestMismatch
                      - WrongState
                      - Stale
                      - AdmissionNotEnforced
                      - ConnectionNotFound
                      - NotGranted
                      - ConnectionUnavailable
                      - ConnectionRejected
                      - KindNotInstalled
                      - TaskRejected
                      - NothingToReport
                      - NoChangeProposal
                      - Outdated
                      - Folded
                      - InvalidSuite
                      - SpendLimitNear
                      - Forbidden
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      description: Which aspect this is about.
                      maxLength: 64
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              context:
                description: The evidence so far, with what tools have added.
                nullable: true
                properties:
                  answeredBy:
                    description: Providers that had answered the same request before. No inference pod is started until that answer has been tried.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                  bundle:
                    description: The address of the redacted evidence in the broker's store.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  dataClasses:
                    description: The classes of the evidence. A provider must allow them all.
                    items:
                      enum:
                      - Public
                      - Internal
                      - Confidential
                      - Restricted
                      - SourceCode
                      - SecurityEvidence
                      - PersonalData
                      type: string
                    maxItems: 8
                    type: array
                  fold:
                    description: For a trigger's task, what it shares with those whose failures are the same. One model call serves them all.
                    maxLength: 71
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  history:
                    description: What other runs say of each failure, where they say anything.
                    items:
                      description: What other runs say of one failure. Code finds all of it.
                      properties:
                        clue:
                          description: The strongest sign of whether the change under test is at fault.
                          enum:
                          - FailsOnBase
                          - PassedOnRetry
                          - Environment
                          - ChangedFile
                          - BasePasses
                          - null
                          nullable: true
                          type: string
                        firstSeen:
                          description: When the first of them was explained.
                          format: date-time
                          maxLength: 40
                          nullable: true
                          type: string
                        seen:
                          description: How many other runs in this namespace have shown it.
                          format: int64
                          type: integer
                        signature:
                          description: The failure's signature.
                          maxLength: 71
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        similar:
                          description: The latest tasks that found it, or another failure of the same test or file.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 3
                          type: array
                      required:
                      - seen
                      - signature
                      type: object
                    maxItems: 8
                    type: array
                  lastGreen:
                    description: The latest run that passed, by its URL or name. Lines that it printed too counted for less.
                    maxLength: 512
                    nullable: true
                    type: string
                  linesShown:
                    description: How many lines the provider that answered was shown.
                    format: int64
                    nullable: true
                    type: integer
                  linesTotal:
                    description: How many lines were read.
                    format: int64
                    type: integer
                  missing:
                    description: Evidence that could not be read.
                    items:
                      properties:
                        reason:
                          description: Why it was not.
                          maxLength: 1024
                          type: string
                        source:
                          description: What was to be read.
                          maxLength: 512
                          type: string
                      required:
                      - reason
                      - source
                      type: object
                    maxItems: 32
                    type: array
                  objects:
                    description: The objects that were read, as they then were. Freshness compares them with how they are now.
                    items:
                      description: One object at one time.
                      properties:
                        generation:
                          description: Changes with a Job's or Pod's spec.
                          format: int64
                          type: integer
                        object:
                          description: Such as job/nightly or configmap/reports.
                          maxLength: 512
                          type: string
                        progress:
                          description: 'Changes when there is other evidence to read: with any edit of a ConfigMap, and when a Job or Pod runs again or succeeds.'
                          maxLength: 64
                          type: string
                        uid:
                          description: Its uid. It is empty for optional evidence that did not exist.
                          maxLength: 64
                          type: string
                      required:
                      - generation
                      - object
                      - progress
                      - uid
                      type: object
                    maxItems: 17
                    type: array
                  redactions:
                    description: How many secrets were masked.
                    format: int64
                    type: integer
                  revision:
                    description: The commit that it ran on.
                    maxLength: 64
                    nullable: true
                    type: string
                  run:
                    description: The run that was read from a CI service.
                    nullable: true
                    properties:
                      attempt:
                        description: Counted from 1. In GitLab, each retry of a job makes another.
                        format: int32
                        type: integer
                      baseBranch:
                        description: 'The branch that it is compared with: the request''s target, or else the default branch.'
                        maxLength: 512
                        nullable: true
                        type: string
                      branch:
                        description: The branch that it ran for.
                        maxLength: 512
                        type: string
                      changeProposal:
                        description: The number of its pull or merge request.
                        format: int64
                        nullable: true
                        type: integer
                      fork:
                        description: Its code came from another repository, or may have.
                        type: boolean
                      id:
                        description: The run's id.
                        maxLength: 512
                        type: string
                      pipeline:
                        description: The name of its workflow or pipeline.
                        maxLength: 512
                        type: string
                      repository:
                        description: The repository, or Jenkins project.
                        maxLength: 512
                        type: string
                      series:
                        description: 'What it shares with the runs that replace it, whatever they are named: its workflow and the kind of event.'
                        maxLength: 512
                        type: string
                      url:
                        description: Its page.
                        maxLength: 512
                        type: string
                    required:
                    - attempt
                    - branch
                    - id
                    - pipeline
                    - repository
                    - series
                    - url
                    type: object
                required:
                - bundle
                - dataClasses
                - linesTotal
                - redactions
                type: object
              deadline:
                description: When its time runs out. It moves on by each wait for a person.
                format: date-time
                maxLength: 40
                nullable: true
                type: string
              ending:
                description: Why it takes no more steps. It ends once its sandbox is gone and its findings are written.
                nullable: true
                properties:
                  message:
                    description: Its message.
                    maxLength: 1024
                    type: string
                  reason:
                    description: The reason that the Succeeded condition will have.
                    enum:
                    - GatheringEvidence
                    - WaitingForSubject
                    - BrokerUnavailable
                    - Queued
                    - Starting
                    - Running
                    - AwaitingApproval
                    - Paused
                    - Succeeded
                    - Ready
                    - TenantNotEnabled
                    - Disabled
                    - TaskTypeNotAllowed
                    - InvalidPolicy
                    - SubjectNotFound
                    - NothingFailed
                    - EvidenceUnavailable
                    - NoRoute
                    - NoUsableProvider
                    - DeadlineExceeded
                    - StoreFailed
                    - SecretInEvidence
                    - ProviderNotFound
                    - Suspended
                    - TenantNotAllowed
                    - DataClassNotAllowed
                    - ProviderNotAllowed
                    - EgressNotAllowed
                    - ResidencyNotMet
                    - NotEvaluated
                    - EvaluationFailed
                    - ModelChanged
                    - RolledBack
                    - CircuitOpen
                    - BudgetExceeded
                    - SpendLimitReached
                    - RateLimitReached
                    - QueueTimeout
                    - Unschedulable
                    - PodRejected
                    - ImagePullFailed
                    - WeightsUnavailable
                    - ChecksumMismatch
                    - OutOfMemory
                    - EngineCrashed
                    - StartupTimeout
                    - Preempted
                    - PodLifetimeExceeded
                    - PodLost
                    - CredentialsUnavailable
                    - ProviderUnavailable
                    - ProviderRejected
                    - RateLimited
                    - QuotaExhausted
                    - ContextTooSmall
                    - ModelRefused
                    - InvalidAnswer
                    - OutcomeUnknown
                    - JoinedCallFailed
                    - Cancelled
                    - StepsExhausted
                    - Stalled
                    - ForbiddenAction
                    - ToolNotAllowed
                    - InvalidInput
                    - OutOfScope
                    - NotApproved
                    - ApprovalExpired
                    - SandboxUnavailable
                    - NoGoodCommit
                    - NotVerified
                    - BranchExists
                    - TargetNotFound
                    - DigestMismatch
                    - WrongState
                    - Stale
                    - AdmissionNotEnforced
                    - ConnectionNotFound
                    - NotGranted
                    - ConnectionUnavailable
                    - ConnectionRejected
                    - KindNotInstalled
                    - TaskRejected
                    - NothingToReport
                    - NoChangeProposal
                    - Outdated
                    - Folded
                    - InvalidSuite
                    - SpendLimitNear
                    - Forbidden
                    type: string
                  time:
                    description: When it stopped taking steps.
                    format: date-time
                    maxLength: 40
                    type: string
                required:
                - message
                - reason
                - time
                type: object
              id:
                description: A ULID for this run.
                maxLength: 26
                nullable: true
                type: string
              lifecycle:
                description: What has become of the recommendation.
                nullable: true
                properties:
                  decisions:
                    description: The latest decisions that counted, oldest first. An Apply is always kept.
                    items:
                      properties:
                        action:
                          description: What was decided.
                          enum:
                          - Accept
                          - Reject
                          - Apply
                          - Feedback
                          - Approve
                          - Deny
                          type: string
                        comment:
                          description: The person's words.
                          maxLength: 1024
                          nullable: true
                          type: string
                        link:
                          description: What they did about it.
                          maxLength: 512
                          nullable: true
                          type: string
                        rating:
                          description: The feedback.
                          enum:
                          - Helpful
                          - NotHelpful
                          - Incorrect
                          - Unsafe
                          - Other
                          - null
                          nullable: true
                          type: string
                        time:
                          description: When it counted.
                          format: date-time
                          maxLength: 40
                          type: string
                        uid:
                          description: The AiDecision's uid.
                          maxLength: 36
                          type: string
                        user:
                          description: By whom.
                          maxLength: 512
                          type: string
                      required:
                      - action
                      - time
                      - uid
                      - user
                      type: object
                    maxItems: 16
                    type: array
                  digest:
                    description: What an AiDecision names to bind itself to this recommendation.
                    maxLength: 71
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  state:
                    description: Generated, then Viewed. A person makes it Accepted, Rejected or Applied. Until one does, a newer answer to the same request makes it Superseded, and age makes it Expired.
                    enum:
                    - Generated
                    - Viewed
                    - Accepted
                    - Rejected
                    - Applied
                    - Superseded
                    - Expired
                    type: string
                  supersededBy:
                    description: The AiTask whose answer superseded it.
                    maxLength: 253
                    nullable: true
                    type: string
                required:
                - state
                type: object
              observedGeneration:
                default: -1
                description: The generation that the operator last saw, or -1 before it has seen any.
                format: int64
                type: integer
              pendingAction:
                description: What waits for a person to approve it.
                nullable: true
                properties:
                  args:
                    description: Its arguments.
                    items:
                      maxLength: 8192
                      type: string
                    maxItems: 32
                    type: array
                  class:
                    description: Its class.
                    enum:
                    - ReadOnly
                    - DraftOnly
                    - ReversibleLowRisk
                    - Privileged
                    - ForbiddenAutonomous
                    type: string
                  command:
                    description: Its command. Empty means the image's own.
                    items:
                      maxLength: 8192
                      type: string
                    maxItems: 32
                    type: array
                  digest:
                    description: Covers the run's uid, the step, the tool, all below, and the subject's revision.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  expiresAt:
                    description: After this, an approval does not count, and the run goes on without the action.
                    format: date-time
                    maxLength: 40
                    type: string
                  image:
                    description: The image that would run.
                    maxLength: 512
                    type: string
                  jobs:
                    description: How many Jobs would run, one after another. A bisect or a repair may need fewer.
                    format: int32
                    type: integer
                  placement:
                    description: Its nodeSelector, tolerations and runtimeClassName as JSON, if it has any.
                    maxLength: 32768
                    nullable: true
                    type: string
                  resources:
                    description: The CPU, memory and disk of each Job, as JSON.
                    maxLength: 4096
                    type: string
                  source:
                    description: The repository and commits that it would use.
                    nullable: true
                    properties:
                      change:
                        description: For a pull or merge request, what it would hold.
                        nullable: true
                        properties:
                          branch:
                            description: The new branch.
                            maxLength: 512
                            type: string
                          patch:
                            description: The diff's digest. `forgeyard ai approve` shows the diff to those who may read source.
                            maxLength: 71
                            pattern: ^sha256:[0-9a-f]{64}$
                            type: string
                          target:
                            description: The branch that it would ask to be merged into.
                            maxLength: 512
                            type: string
                          wording:
                            description: The digest of its title and description.
                            maxLength: 71
                            pattern: ^sha256:[0-9a-f]{64}$
                            type: string
                        required:
                        - branch
                        - patch
                        - target
                        - wording
                        type: object
                      commit:
                        description: The commit that it would run, search back from, or put a patch on.
                        maxLength: 64
                        type: string
                      good:
                        description: For a bisect, the oldest commit that it would run.
                        maxLength: 64
                        nullable: true
                        type: string
                      repository:
                        description: The repository.
                        maxLength: 512
                        type: string
                    required:
                    - commit
                    - repository
                    type: object
                  step:
                    description: Its place in steps, counted from 1.
                    format: int32
                    type: integer
                  timeoutSeconds:
                    description: The deadline of each.
                    format: int64
                    type: integer
                  tool:
                    description: The tool.
                    enum:
                    - ReadRun
                    - ReadLogs
                    - SearchEvidence
                    - CompareRuns
                    - DraftPatch
                    - RequestReproduction
                    - CreateRecommendation
                    - RequestBisect
                    - RequestRepair
                    - OpenChangeProposal
                    type: string
                  workingDir:
                    description: Its working directory, if not the image's.
                    maxLength: 8192
                    nullable: true
                    type: string
                required:
                - class
                - digest
                - expiresAt
                - jobs
                - step
                - timeoutSeconds
                - tool
                type: object
              phase:
                description: Planned until it has a plan, and then Running, AwaitingApproval or Paused until it ends.
                enum:
                - Planned
                - AwaitingApproval
                - Running
                - Paused
                - Completed
                - Failed
                - Cancelled
                - null
                nullable: true
                type: string
              plan:
                description: What it meant to do. It binds nothing.
                items:
                  maxLength: 300
                  type: string
                maxItems: 6
                type: array
              recommendation:
                description: What it found, however it ended. The API server refuses to change or remove it.
                nullable: true
                properties:
                  actions:
                    description: Drafts for a person to take up. Nothing has applied them, and only the one that verification names has been tested.
                    items:
                      properties:
                        diff:
                          description: A unified diff, which code made from its own edits or a model's.
                          maxLength: 16384
                          nullable: true
                          type: string
                        digest:
                          description: The diff's digest.
                          maxLength: 71
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        source:
                          description: The evidence that it edits.
                          maxLength: 512
                          type: string
                        type:
                          description: What sort of action it is.
                          enum:
                          - DraftSourcePatch
                          - DraftPipelinePatch
                          type: string
                      required:
                      - digest
                      - source
                      - type
                      type: object
                    maxItems: 4
                    type: array
                  bisect:
                    description: What code concluded from searching for the first commit that fails.
                    nullable: true
                    properties:
                      bad:
                        description: The earliest that is taken to fail.
                        maxLength: 64
                        type: string
                      failedAlike:
                        description: Whether bad failed in the sandbox as the subject did.
                        nullable: true
                        type: boolean
                      good:
                        description: The latest commit that is taken to pass.
                        maxLength: 64
                        type: string
                      jobs:
                        description: The sandbox Jobs that ended.
                        format: int32
                        type: integer
                      outcome:
                        description: 'Found: bad is the first commit that fails. Skipped: those between could not be tested. Flaky: one commit both passed and failed. BadPasses, GoodFails, Untestable: an end was not as said. OutOfJobs, Stopped: it did not finish.'
                        enum:
                        - Found
                        - Skipped
                        - Flaky
                        - BadPasses
                        - GoodFails
                        - Untestable
                        - OutOfJobs
                        - Stopped
                        type: string
                      suspects:
                        description: The commits after good, up to and with bad, along first parents.
                        format: int32
                        type: integer
                      title:
                        description: If Found, the first line of bad's message.
                        maxLength: 512
                        nullable: true
                        type: string
                      url:
                        description: If Found, its page.
                        maxLength: 512
                        nullable: true
                        type: string
                    required:
                    - bad
                    - good
                    - jobs
                    - outcome
                    - suspects
                    type: object
                  category:
                    description: What the advice is about.
                    enum:
                    - Informational
                    - Debugging
                    - Performance
                    - Testing
                    - Cost
                    - Reliability
                    - Migration
                    - Review
                    - History
                    - Operations
                    - Custom
                    type: string
                  changeProposal:
                    description: The draft pull or merge request that was opened.
                    nullable: true
                    properties:
                      branch:
                        description: The branch that was made for it.
                        maxLength: 512
                        type: string
                      number:
                        description: Its number.
                        format: int64
                        type: integer
                      url:
                        description: Its page.
                        maxLength: 512
                        type: string
                    required:
                    - branch
                    - number
                    - url
                    type: object
                  comparison:
                    description: For a task that repeats another, where the two answers disagree.
                    nullable: true
                    properties:
                      differences:
                        description: Where code finds that the two differ. It cannot tell whether two wordings mean the same.
                        items:
                          enum:
                          - Explanation
                          - NextStep
                          - Evidence
                          - Order
                          - Section
                          - Confidence
                          - Support
                          - Tool
                          type: string
                        maxItems: 8
                        type: array
                      provider:
                        description: The provider that gave the other answer.
                        maxLength: 253
                        type: string
                    required:
                    - provider
                    type: object
                  confidence:
                    description: How well the evidence supports the summary. Code caps what a model claims.
                    enum:
                    - Unknown
                    - Low
                    - Medium
                    - High
                    type: string
                  cost:
                    description: 'CostOptimization: where the money went.'
                    nullable: true
                    properties:
                      currency:
                        description: Of every amount, such as USD.
                        maxLength: 16
                        type: string
                      from:
                        description: The start of the period.
                        format: date-time
                        maxLength: 40
                        nullable: true
                        type: string
                      idle:
                        description: What was paid for and not used.
                        maxLength: 32
                        nullable: true
                        type: string
                      reruns:
                        description: What attempts that were run again cost.
                        maxLength: 32
                        nullable: true
                        type: string
                      ruledOut:
                        description: Savings that code found and does not advise, since each would weaken a floor.
                        items:
                          properties:
                            floor:
                              description: What it would weaken.
                              enum:
                              - Residency
                              - Trust
                              - RequiredCheck
                              - Reliability
                              type: string
                            saving:
                              description: What could have been done.
                              maxLength: 512
                              type: string
                            why:
                              description: How.
                              maxLength: 512
                              type: string
                          required:
                          - floor
                          - saving
                          - why
                          type: object
                        maxItems: 16
                        type: array
                      spenders:
                        description: The largest, first.
                        items:
                          properties:
                            cost:
                              description: What it cost.
                              maxLength: 32
                              type: string
                            minutes:
                              description: Its run minutes.
                              format: int64
                              nullable: true
                              type: integer
                            name:
                              description: A job, runner, service or workload.
                              maxLength: 512
                              type: string
                            percent:
                              description: Its share of the total.
                              format: int64
                              type: integer
                          required:
                          - cost
                          - name
                          - percent
                          type: object
                        maxItems: 16
                        type: array
                      to:
                        description: Its end.
                        format: date-time
                        maxLength: 40
                        nullable: true
                        type: string
                      total:
                        description: What was spent.
                        maxLength: 32
                        type: string
                    required:
                    - currency
                    - total
                    type: object
                  custom:
                    description: 'Custom: the fields of an admin''s schema.'
                    nullable: true
                    properties:
                      digest:
                        description: The version of its definition.
                        maxLength: 71
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      fields:
                        description: In the order of its schema. Only a model fills them.
                        items:
                          properties:
                            name:
                              description: The field's name.
                              maxLength: 63
                              type: string
                            values:
                              description: Those that passed the checks.
                              items:
                                properties:
                                  evidence:
                                    description: Positions in the recommendation's evidence, counted from 0.
                                    items:
                                      format: int32
                                      type: integer
                                    maxItems: 3
                                    type: array
                                  text:
                                    description: The value.
                                    maxLength: 1024
                                    type: string
                                required:
                                - text
                                type: object
                              maxItems: 8
                              type: array
                          required:
                          - name
                          type: object
                        maxItems: 8
                        type: array
                      name:
                        description: The custom type's name.
                        maxLength: 63
                        type: string
                    required:
                    - digest
                    - name
                    type: object
                  evidence:
                    description: The lines that the advice rests on, best first. Code copies them from the redacted evidence.
                    items:
                      description: A range of lines in one source.
                      properties:
                        excerpt:
                          description: The lines, redacted, with long ones clipped.
                          maxLength: 4096
                          nullable: true
                          type: string
                        firstLine:
                          description: Counted from 1, as in the original.
                          format: int64
                          type: integer
                        lastLine:
                          description: Inclusive.
                          format: int64
                          type: integer
                        source:
                          description: Where the lines are from, such as pod/NAME/CONTAINER for a log, or status/pod/NAME/CONTAINER for what Kubernetes reports.
                          maxLength: 512
                          type: string
                        url:
                          description: Where the CI service shows them.
                          maxLength: 512
                          nullable: true
                          type: string
                      required:
                      - firstLine
                      - lastLine
                      - source
                      type: object
                    maxItems: 16
                    type: array
                  failures:
                    description: One entry per distinct failure.
                    items:
                      description: One distinct failure. All but the explanation and the next step come from code.
                      properties:
                        alsoIn:
                          description: Other sources that show the same failure, such as a Job's retries.
                          items:
                            maxLength: 512
                            type: string
                          maxItems: 16
                          type: array
                        cause:
                          description: The kind of cause that the evidence suggests.
                          enum:
                          - Code
                          - Test
                          - Lint
                          - Dependency
                          - Network
                          - Permission
                          - Resources
                          - Timeout
                          - Config
                          - Unknown
                          type: string
                        evidence:
                          description: Positions in the recommendation's evidence, counted from 0.
                          items:
                            format: int32
                            type: integer
                          maxItems: 16
                          type: array
                        exitCode:
                          description: The step's exit code.
                          format: int32
                          nullable: true
                          type: integer
                        explanation:
                          description: What happened.
                          maxLength: 1024
                          type: string
                        file:
                          description: The file that the log points at.
                          maxLength: 512
                          nullable: true
                          type: string
                        job:
                          description: The job or pod that failed.
                          maxLength: 512
                          nullable: true
                          type: string
                        line:
                          description: The line in that file.
                          format: int64
                          nullable: true
                          type: integer
                        nextStep:
                          description: What to try first. It is text, and nothing runs it.
                          maxLength: 1024
                          type: string
                        signature:
                          description: The same for repeats of this failure, whatever their times, ports and ids.
                          maxLength: 71
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        step:
                          description: The step or container that failed.
                          maxLength: 512
                          nullable: true
                          type: string
                        test:
                          description: The failing test, where the log names one.
                          maxLength: 512
                          nullable: true
                          type: string
                      required:
                      - cause
                      - explanation
                      - nextStep
                      - signature
                      type: object
                    maxItems: 8
                    type: array
                  fingerprint:
                    description: The same for recommendations that one model made from the same evidence and question.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  generatedBy:
                    description: 'Model: a language model wrote the summary, explanations and next steps. Rules: code wrote everything.'
                    enum:
                    - Model
                    - Rules
                    type: string
                  hypotheses:
                    description: What may be behind the failure, likeliest first. None is a verdict.
                    items:
                      properties:
                        evidence:
                          description: Positions in the recommendation's evidence, counted from 0.
                          items:
                            format: int32
                            type: integer
                          maxItems: 16
                          type: array
                        nextExperiment:
                          description: What would show whether it is right. It is text, and nothing runs it.
                          maxLength: 1024
                          type: string
                        statement:
                          description: What may be the cause.
                          maxLength: 1024
                          type: string
                      required:
                      - evidence
                      - nextExperiment
                      - statement
                      type: object
                    maxItems: 5
                    type: array
                  id:
                    description: A ULID.
                    maxLength: 26
                    type: string
                  migration:
                    description: 'MigrationAssistance: a Tekton draft, and how each construct fares in it.'
                    nullable: true
                    properties:
                      draft:
                        description: Tekton YAML, which code wrote and validated. Nothing has applied or run it.
                        maxLength: 131072
                        nullable: true
                        type: string
                      draftWithheld:
                        description: Why there is no draft.
                        maxLength: 1024
                        nullable: true
                        type: string
                      findings:
                        description: One for every construct, in the order of the files. A definition with more is refused.
                        items:
                          properties:
                            compatibility:
                              description: How well the draft carries it over. A model can lower it, and never raise it.
                              enum:
                              - Unknown
                              - Unsupported
                              - Approximate
                              - Exact
                              type: string
                            construct:
                              description: Such as jobs.test.services.
                              maxLength: 256
                              type: string
                            line:
                              description: Counted from 1.
                              format: int64
                              type: integer
                            note:
                              description: What differs, or what to do instead.
                              maxLength: 512
                              nullable: true
                              type: string
                            source:
                              description: The file, if it is an included one.
                              maxLength: 512
                              nullable: true
                              type: string
                          required:
                          - compatibility
                          - construct
                          - line
                          type: object
                        maxItems: 1500
                        type: array
                      from:
                        description: The format of the definition.
                        enum:
                        - GitHubActions
                        - GitLab
                        - Jenkins
                        - Tekton
                        type: string
                      source:
                        description: The definition that was migrated.
                        maxLength: 512
                        type: string
                      templates:
                        description: The approved templates that the draft uses.
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 32
                        type: array
                    required:
                    - from
                    - source
                    type: object
                  omittedFailures:
                    description: At least this many more distinct failures were found than are listed.
                    format: int64
                    nullable: true
                    type: integer
                  omittedSuggestions:
                    description: How many more were found than are listed.
                    format: int64
                    nullable: true
                    type: integer
                  pipeline:
                    description: 'PipelineOptimization: the critical path, and the jobs with their times.'
                    nullable: true
                    properties:
                      criticalPath:
                        description: The chain of jobs that decides how long a run takes. With no timings, the longest chain.
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 100
                        type: array
                      criticalPathSeconds:
                        description: The sum of those jobs' median durations.
                        format: int64
                        nullable: true
                        type: integer
                      draftWithheld:
                        description: Why a draft patch is not given, if one was made and failed a check.
                        maxLength: 1024
                        nullable: true
                        type: string
                      jobs:
                        description: The jobs, in the order of the definition.
                        items:
                          properties:
                            copies:
                              description: How many its matrix makes.
                              format: int64
                              nullable: true
                              type: integer
                            line:
                              description: Where it is defined.
                              format: int64
                              type: integer
                            name:
                              description: The job's name.
                              maxLength: 512
                              type: string
                            needs:
                              description: The jobs that it waits for.
                              items:
                                maxLength: 512
                                type: string
                              maxItems: 32
                              type: array
                            queueSeconds:
                              description: Its median wait for a runner.
                              format: int64
                              nullable: true
                              type: integer
                            seconds:
                              description: Its median duration. For a matrix, that of the slowest copy.
                              format: int64
                              nullable: true
                              type: integer
                          required:
                          - line
                          - name
                          type: object
                        maxItems: 100
                        type: array
                      omittedJobs:
                        description: How many more there are.
                        format: int64
                        nullable: true
                        type: integer
                      queueSeconds:
                        description: The sum of their median waits for a runner.
                        format: int64
                        nullable: true
                        type: integer
                      runnerSeconds:
                        description: The median time of all jobs of a run together.
                        format: int64
                        nullable: true
                        type: integer
                      runs:
                        description: How many runs the timings are from. With none, no time is given.
                        format: int64
                        type: integer
                      source:
                        description: The definition that was studied.
                        maxLength: 512
                        type: string
                      system:
                        description: The format of the definition.
                        enum:
                        - GitHubActions
                        - GitLab
                        - Jenkins
                        - Tekton
                        type: string
                    required:
                    - runs
                    - source
                    - system
                    type: object
                  provenance:
                    description: What produced this record.
                    properties:
                      generatedAt:
                        description: When the record was made.
                        format: date-time
                        maxLength: 40
                        type: string
                      model:
                        description: The model that was asked for.
                        maxLength: 512
                        nullable: true
                        type: string
                      modelVersion:
                        description: A digest of a managed model's weights, or the name that an endpoint reported.
                        maxLength: 512
                        nullable: true
                        type: string
                      promptTemplate:
                        description: A digest of the instructions that the model was given.
                        maxLength: 71
                        nullable: true
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      provider:
                        description: The AiProvider that answered.
                        maxLength: 512
                        type: string
                      reusedFrom:
                        description: The id of the recommendation that this one repeats. The request was identical, so no model was asked again.
                        maxLength: 26
                        nullable: true
                        type: string
                      sampling:
                        description: The sampling settings that were sent.
                        nullable: true
                        properties:
                          seed:
                            description: Seed for the sampler, where the server takes one.
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                          temperature:
                            description: From "0" to "2", as a decimal string.
                            maxLength: 8
                            nullable: true
                            pattern: ^([01](\.[0-9]{1,4})?|2(\.0{1,4})?)$
                            type: string
                          topP:
                            description: From "0" to "1", as a decimal string.
                            maxLength: 8
                            nullable: true
                            pattern: ^(0(\.[0-9]{1,4})?|1(\.0{1,4})?)$
                            type: string
                        type: object
                      schemaVersion:
                        description: The version of the answer's schema.
                        format: int32
                        type: integer
                    required:
                    - generatedAt
                    - provider
                    - schemaVersion
                    type: object
                  query:
                    description: 'NaturalLanguageQuery: the query that was run, and its rows.'
                    nullable: true
                    properties:
                      columns:
                        description: The names of each row's values.
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 8
                        type: array
                      matched:
                        description: How many passed the query.
                        format: int64
                        type: integer
                      omittedRows:
                        description: How many more the limit left out.
                        format: int64
                        nullable: true
                        type: integer
                      query:
                        description: What was run. Put it into parameters.query to run it again.
                        properties:
                          count:
                            description: If true, give only how many there are.
                            nullable: true
                            type: boolean
                          filters:
                            description: A failure must pass them all.
                            items:
                              properties:
                                field:
                                  description: What to look at.
                                  enum:
                                  - Repository
                                  - Pipeline
                                  - Branch
                                  - Job
                                  - Test
                                  - File
                                  - Cause
                                  - Signature
                                  - Message
                                  - Task
                                  - Day
                                  - PassedOnRetry
                                  type: string
                                operator:
                                  description: How to compare it, in any case.
                                  enum:
                                  - Is
                                  - IsNot
                                  - Contains
                                  type: string
                                value:
                                  description: With what.
                                  maxLength: 512
                                  type: string
                              required:
                              - field
                              - operator
                              - value
                              type: object
                            maxItems: 8
                            type: array
                          groupBy:
                            description: Count the failures for each value of these, largest first. Days that all fit the limit are in their own order.
                            items:
                              enum:
                              - Repository
                              - Pipeline
                              - Branch
                              - Job
                              - Test
                              - File
                              - Cause
                              - Signature
                              - Message
                              - Task
                              - Day
                              - PassedOnRetry
                              type: string
                            maxItems: 2
                            type: array
                          limit:
                            description: The most rows. The default is 20.
                            format: int32
                            maximum: 100.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                          similarTo:
                            description: 'Keep failures like this one, likest first: a task''s name, a signature, or the words of an error.'
                            maxLength: 512
                            minLength: 1
                            nullable: true
                            type: string
                          since:
                            description: 'The earliest time: an age such as 12h or 7d, or a day in UTC such as 2027-01-31.'
                            maxLength: 20
                            nullable: true
                            pattern: ^([1-9][0-9]{0,2}[hd]|[0-9]{4}-[0-9]{2}-[0-9]{2})$
                            type: string
                          until:
                            description: The latest time, in the same forms. A day is included.
                            maxLength: 20
                            nullable: true
                            pattern: ^([1-9][0-9]{0,2}[hd]|[0-9]{4}-[0-9]{2}-[0-9]{2})$
                            type: string
                        type: object
                      rows:
                        description: From the executor, never from a model.
                        items:
                          properties:
                            values:
                              description: One for each column.
                              items:
                                maxLength: 512
                                type: string
                              maxItems: 8
                              type: array
                          type: object
                        maxItems: 100
                        type: array
                      searched:
                        description: How many failures the history holds.
                        format: int64
                        type: integer
                    required:
                    - matched
                    - query
                    - searched
                    type: object
                  reliability:
                    description: 'ReliabilityRecommendation: burn rates, the rollout and recurring failures.'
                    nullable: true
                    properties:
                      recurring:
                        description: Failures that keep coming back, from the tenant's history.
                        items:
                          properties:
                            count:
                              description: In how many runs it was seen.
                              format: int64
                              type: integer
                            lastSeen:
                              description: The latest.
                              format: date-time
                              maxLength: 40
                              type: string
                            signature:
                              description: The failure's signature.
                              maxLength: 71
                              pattern: ^sha256:[0-9a-f]{64}$
                              type: string
                            what:
                              description: Its test or message.
                              maxLength: 512
                              type: string
                          required:
                          - count
                          - lastSeen
                          - signature
                          - what
                          type: object
                        maxItems: 16
                        type: array
                      rollout:
                        description: The Deployment's rollout.
                        nullable: true
                        properties:
                          available:
                            description: Replicas that are available.
                            format: int64
                            type: integer
                          desired:
                            description: Replicas that are wanted.
                            format: int64
                            type: integer
                          name:
                            description: The Deployment's name.
                            maxLength: 512
                            type: string
                          revision:
                            description: Its current revision.
                            maxLength: 32
                            nullable: true
                            type: string
                          startedAt:
                            description: When that revision began.
                            format: date-time
                            maxLength: 40
                            nullable: true
                            type: string
                          state:
                            description: As the Deployment's status has it.
                            enum:
                            - Complete
                            - Progressing
                            - Paused
                            - Stalled
                            - Degraded
                            type: string
                          updated:
                            description: Replicas of the current revision.
                            format: int64
                            type: integer
                        required:
                        - available
                        - desired
                        - name
                        - state
                        - updated
                        type: object
                      slos:
                        description: One for each of parameters.slos.
                        items:
                          properties:
                            burnRates:
                              description: Shortest window first.
                              items:
                                properties:
                                  rate:
                                    description: The error ratio over the ratio that the objective allows. It is left out if there were no requests.
                                    maxLength: 32
                                    nullable: true
                                    type: string
                                  window:
                                    description: Such as 5m or 6h.
                                    maxLength: 8
                                    type: string
                                required:
                                - window
                                type: object
                              maxItems: 8
                              type: array
                            name:
                              description: The SLO's name.
                              maxLength: 63
                              type: string
                            objective:
                              description: Its percentage.
                              maxLength: 8
                              type: string
                          required:
                          - name
                          - objective
                          type: object
                        maxItems: 8
                        type: array
                    type: object
                  reproduction:
                    description: What code concluded from running the failure again in a sandbox.
                    nullable: true
                    properties:
                      failedAlike:
                        description: Jobs that failed as the subject did.
                        format: int32
                        type: integer
                      other:
                        description: Jobs that failed in another way, never started, or were deleted.
                        format: int32
                        type: integer
                      passed:
                        description: Jobs that passed.
                        format: int32
                        type: integer
                      verdict:
                        description: 'Reproduced: it failed in the same way, and never passed. Flaky: it did both. NotReproduced: it passed, and never failed in that way. Inconclusive: it did neither.'
                        enum:
                        - Reproduced
                        - Flaky
                        - NotReproduced
                        - Inconclusive
                        type: string
                    required:
                    - failedAlike
                    - other
                    - passed
                    - verdict
                    type: object
                  resources:
                    description: 'ResourceTuning: usage, and the requests, limits and timeout to set.'
                    nullable: true
                    properties:
                      command:
                        description: A kubectl command that makes all the changes at once. It is text, and nothing runs it.
                        maxLength: 8192
                        nullable: true
                        type: string
                      containers:
                        description: One for each of the workload's containers.
                        items:
                          properties:
                            cpu:
                              description: Its CPU.
                              properties:
                                boundedBy:
                                  description: The LimitRange rule that changed a recommended value.
                                  maxLength: 512
                                  nullable: true
                                  type: string
                                limit:
                                  description: The limit now.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                p50:
                                  description: The median usage.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                p95:
                                  description: The 95th percentile.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                peak:
                                  description: The highest.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                recommendedLimit:
                                  description: The limit to set.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                recommendedRequest:
                                  description: The request to set.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                request:
                                  description: The request now.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                              type: object
                            memory:
                              description: Its memory.
                              properties:
                                boundedBy:
                                  description: The LimitRange rule that changed a recommended value.
                                  maxLength: 512
                                  nullable: true
                                  type: string
                                limit:
                                  description: The limit now.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                p50:
                                  description: The median usage.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                p95:
                                  description: The 95th percentile.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                peak:
                                  description: The highest.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                recommendedLimit:
                                  description: The limit to set.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                recommendedRequest:
                                  description: The request to set.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                request:
                                  description: The request now.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                              type: object
                            name:
                              description: The container's name.
                              maxLength: 512
                              type: string
                            oomKills:
                              description: How often it was killed for lack of memory.
                              format: int64
                              type: integer
                            samples:
                              description: How many samples of its usage there are. Each is the busiest pod in one interval.
                              format: int64
                              type: integer
                            throttledPercent:
                              description: The share of CPU periods in which it was throttled.
                              format: int64
                              nullable: true
                              type: integer
                            tooLittleData:
                              description: What is lacking, if there is too little to recommend from.
                              maxLength: 512
                              nullable: true
                              type: string
                          required:
                          - cpu
                          - memory
                          - name
                          - oomKills
                          - samples
                          type: object
                        maxItems: 16
                        type: array
                      durationP95Seconds:
                        description: The 95th percentile of those durations.
                        format: int64
                        nullable: true
                        type: integer
                      recommendedTimeoutSeconds:
                        description: The deadline to set. It is left out if there are too few runs.
                        format: int64
                        nullable: true
                        type: integer
                      runs:
                        description: How many finished runs the durations are from.
                        format: int64
                        nullable: true
                        type: integer
                      timeoutSeconds:
                        description: The deadline that the workload has now.
                        format: int64
                        nullable: true
                        type: integer
                    type: object
                  review:
                    description: 'CodeReviewAssistance: draft comments on changed lines.'
                    nullable: true
                    properties:
                      addedLines:
                        description: Lines that it adds.
                        format: int64
                        type: integer
                      coveredLines:
                        description: Added lines that a test ran. It is left out with no coverage.
                        format: int64
                        nullable: true
                        type: integer
                      draftComments:
                        description: Each is on a line that the change adds. Nothing posts them.
                        items:
                          properties:
                            basis:
                              description: What it rests on. Only Model is written by one.
                              enum:
                              - Finding
                              - Uncovered
                              - Risk
                              - Model
                              type: string
                            file:
                              description: Its path after the change.
                              maxLength: 512
                              type: string
                            lastLine:
                              description: For a range, its end.
                              format: int64
                              nullable: true
                              type: integer
                            level:
                              description: A finding's level, as SARIF gives it.
                              maxLength: 16
                              nullable: true
                              type: string
                            line:
                              description: The line after the change.
                              format: int64
                              type: integer
                            rule:
                              description: The tool and rule of a finding.
                              maxLength: 512
                              nullable: true
                              type: string
                            text:
                              description: The comment.
                              maxLength: 1024
                              type: string
                          required:
                          - basis
                          - file
                          - line
                          - text
                          type: object
                        maxItems: 50
                        type: array
                      files:
                        description: How many files the change touches.
                        format: int64
                        type: integer
                      findingsElsewhere:
                        description: SARIF results that are not on changed lines.
                        format: int64
                        nullable: true
                        type: integer
                      omittedComments:
                        description: How many more code found.
                        format: int64
                        nullable: true
                        type: integer
                      removedLines:
                        description: Lines that it removes.
                        format: int64
                        type: integer
                      scope:
                        description: What was and was not checked, in code's words.
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 8
                        type: array
                      uncoveredLines:
                        description: Added lines that could run, and that no test did.
                        format: int64
                        nullable: true
                        type: integer
                    required:
                    - addedLines
                    - files
                    - removedLines
                    type: object
                  runbook:
                    description: 'RunbookAssistance: quoted steps and a timeline.'
                    nullable: true
                    properties:
                      omittedMoments:
                        description: How many earlier ones are left out.
                        format: int64
                        nullable: true
                        type: integer
                      steps:
                        description: What the runbooks say to do. It is empty if none applies.
                        items:
                          properties:
                            line:
                              description: Where the quote begins.
                              format: int64
                              type: integer
                            quote:
                              description: The runbook's own words, which code copied. Nothing runs them.
                              maxLength: 2048
                              type: string
                            section:
                              description: Its heading.
                              maxLength: 512
                              type: string
                            source:
                              description: The runbook.
                              maxLength: 512
                              type: string
                          required:
                          - line
                          - quote
                          - section
                          - source
                          type: object
                        maxItems: 16
                        type: array
                      timeline:
                        description: Events, rollouts and failures, oldest first.
                        items:
                          properties:
                            kind:
                              description: Where it is from.
                              enum:
                              - Event
                              - Rollout
                              - Failure
                              type: string
                            object:
                              description: What it happened to.
                              maxLength: 512
                              type: string
                            time:
                              description: When.
                              format: date-time
                              maxLength: 40
                              type: string
                            what:
                              description: What happened.
                              maxLength: 512
                              type: string
                          required:
                          - kind
                          - object
                          - time
                          - what
                          type: object
                        maxItems: 40
                        type: array
                    type: object
                  source:
                    description: The commits that an agent's run was about, and those that its sandbox ran.
                    nullable: true
                    properties:
                      base:
                        description: 'The commit that a patch is made on: where that branch was, or else head.'
                        maxLength: 64
                        type: string
                      branch:
                        description: The branch that a fix is for. There is none for a fork's run, a tag or a bare commit.
                        maxLength: 512
                        nullable: true
                        type: string
                      head:
                        description: The commit that failed. A reproduction runs it, and a bisect searches back from it.
                        maxLength: 64
                        type: string
                      jobs:
                        description: The sandbox Jobs that the run started.
                        format: int32
                        type: integer
                      repository:
                        description: The repository.
                        maxLength: 512
                        type: string
                      tested:
                        description: The commits that the sandbox ran, with or without a patch, in order.
                        items:
                          maxLength: 64
                          type: string
                        maxItems: 100
                        type: array
                    required:
                    - base
                    - head
                    - jobs
                    - repository
                    type: object
                  suggestions:
                    description: What code found worth doing, most important first. A model can order and explain them, and cannot add or drop one.
                    items:
                      description: All but the explanation comes from code.
                      properties:
                        estimate:
                          description: What that might save. It is an estimate, not a measurement.
                          maxLength: 512
                          nullable: true
                          type: string
                        evidence:
                          description: Positions in the recommendation's evidence, counted from 0.
                          items:
                            format: int32
                            type: integer
                          maxItems: 16
                          type: array
                        explanation:
                          description: Why it matters, as a model put it.
                          maxLength: 1024
                          nullable: true
                          type: string
                        finding:
                          description: The facts and numbers behind it.
                          maxLength: 1024
                          type: string
                        kind:
                          description: What sort it is, for programs, such as MissingCache.
                          maxLength: 63
                          type: string
                        nextStep:
                          description: What to do. It is text, and nothing runs it.
                          maxLength: 1024
                          type: string
                        title:
                          description: It in a few words.
                          maxLength: 512
                          type: string
                      required:
                      - finding
                      - kind
                      - nextStep
                      - title
                      type: object
                    maxItems: 10
                    type: array
                  summary:
                    description: What went wrong, or what was found, in a sentence or two.
                    maxLength: 1024
                    type: string
                  testSelection:
                    description: 'TestSelectionHint: the tests to run first.'
                    nullable: true
                    properties:
                      knownTests:
                        description: How many tests the evidence names.
                        format: int64
                        type: integer
                      mandatory:
                        description: parameters.mandatoryTests, whole and unchanged.
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 256
                        type: array
                      omittedTests:
                        description: How many more are tied to the change.
                        format: int64
                        nullable: true
                        type: integer
                      runFirst:
                        description: Tests and suites, most telling first. Each is in the diff, a report or a coverage file that was read. A test that is not listed is not thereby safe to skip.
                        items:
                          properties:
                            detail:
                              description: The facts behind those reasons.
                              maxLength: 512
                              type: string
                            file:
                              description: Its file, where the report says.
                              maxLength: 512
                              nullable: true
                              type: string
                            milliseconds:
                              description: Its median duration, or for a suite the sum of its tests'.
                              format: int64
                              nullable: true
                              type: integer
                            name:
                              description: As its report names it, or the path of a changed test file that no report names.
                              maxLength: 512
                              type: string
                            reasons:
                              description: Why it was chosen.
                              items:
                                enum:
                                - Changed
                                - CoversChange
                                - NamedLikeChange
                                - FailedBefore
                                - Flaky
                                - SuggestedByModel
                                type: string
                              maxItems: 8
                              type: array
                            tests:
                              description: For a suite, how many tests it stands for.
                              format: int64
                              nullable: true
                              type: integer
                          required:
                          - detail
                          - name
                          type: object
                        maxItems: 50
                        type: array
                      unmatchedFiles:
                        description: Changed files that no test could be tied to.
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 32
                        type: array
                    required:
                    - knownTests
                    type: object
                  tests:
                    description: The counts of the JUnit reports that were read.
                    nullable: true
                    properties:
                      cases:
                        description: The sum of passed, failed, errors and skipped.
                        format: int64
                        type: integer
                      errors:
                        description: Cases that ended in an unexpected error.
                        format: int64
                        type: integer
                      failed:
                        description: Cases in which an assertion failed.
                        format: int64
                        type: integer
                      flaky:
                        description: Cases that failed, and then passed when run again.
                        format: int64
                        type: integer
                      passed:
                        description: Cases that passed, with the flaky ones.
                        format: int64
                        type: integer
                      skipped:
                        description: Cases that were skipped or are disabled.
                        format: int64
                        type: integer
                    required:
                    - cases
                    - errors
                    - failed
                    - flaky
                    - passed
                    - skipped
                    type: object
                  unsupported:
                    description: What the model said that the checks could not tie to evidence.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  verification:
                    description: What became of each patch of a repair.
                    nullable: true
                    properties:
                      base:
                        description: The commit that each patch was made on.
                        maxLength: 64
                        type: string
                      drafters:
                        description: The providers that may still draft, in order. One that fails in the same way twice is dropped.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 8
                        type: array
                      failedAlike:
                        description: Whether base failed in the sandbox as the subject did.
                        type: boolean
                      maxRounds:
                        description: The most rounds that it may take.
                        format: int32
                        type: integer
                      outcome:
                        description: 'Verified: the command failed on base and passed with the last round''s patch, and no check found fault. AlreadyPasses, Untestable: base gave nothing to fix. RoundsExhausted, Stalled, NoDraft, OutOfJobs, Stopped: no patch was verified.'
                        enum:
                        - Running
                        - Verified
                        - AlreadyPasses
                        - Untestable
                        - RoundsExhausted
                        - Stalled
                        - NoDraft
                        - OutOfJobs
                        - Stopped
                        type: string
                      reviewers:
                        description: The route's reviewers. None of them drafts.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 8
                        type: array
                      rounds:
                        description: One for each draft.
                        items:
                          properties:
                            drafter:
                              description: The provider that drafted it.
                              maxLength: 253
                              type: string
                            explanation:
                              description: What that model said was wrong. Nothing checks it, and status leaves it out.
                              maxLength: 1024
                              nullable: true
                              type: string
                            findings:
                              description: Why it was rejected. The next draft is told these.
                              items:
                                properties:
                                  check:
                                    description: The check that found it.
                                    enum:
                                    - Guard
                                    - Sandbox
                                    - Review
                                    type: string
                                  detail:
                                    description: The path, the failure or the reviewer's words. Status leaves it out.
                                    maxLength: 512
                                    nullable: true
                                    type: string
                                  fault:
                                    description: What sort it is, for programs.
                                    enum:
                                    - BadPath
                                    - DeniedPath
                                    - Symlink
                                    - DoesNotApply
                                    - TooLarge
                                    - Secret
                                    - HiddenText
                                    - TestRemoved
                                    - TestSkipped
                                    - CommandChanged
                                    - NoFix
                                    - StillFails
                                    - Flaky
                                    - TestProvesNothing
                                    - Objection
                                    type: string
                                  message:
                                    description: The same for people.
                                    maxLength: 512
                                    type: string
                                required:
                                - check
                                - fault
                                - message
                                type: object
                              maxItems: 4
                              type: array
                            patch:
                              description: The digest of its diff, if the guard let it through.
                              maxLength: 71
                              nullable: true
                              pattern: ^sha256:[0-9a-f]{64}$
                              type: string
                            reviewer:
                              description: The provider that reviewed it, if one did.
                              maxLength: 253
                              nullable: true
                              type: string
                            signature:
                              description: The same for rounds that were rejected in the same way.
                              maxLength: 71
                              nullable: true
                              pattern: ^sha256:[0-9a-f]{64}$
                              type: string
                          required:
                          - drafter
                          type: object
                        maxItems: 8
                        type: array
                    required:
                    - base
                    - failedAlike
                    - maxRounds
                    - outcome
                    type: object
                  withheld:
                    description: If true, the evidence is of a class that status does not quote, so all text drawn from it is left out. `forgeyard ai recommendations show` gets it for those who may read it.
                    nullable: true
                    type: boolean
                required:
                - category
                - confidence
                - fingerprint
                - generatedBy
                - id
                - provenance
                - summary
                type: object
                x-kubernetes-validations:
                - message: status.recommendation is written once and cannot be changed
                  rule: self == oldSelf
              reviewers:
                description: The route's reviewers, for a repair.
                items:
                  properties:
                    maxQueueWait:
                      description: How long to wait for a turn on the provider, for its pod to be free, and for that to get a node. The default is 2m.
                      maxLength: 20
                      nullable: true
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                        rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                    provider:
                      description: The name of an AiProvider.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    reviewer:
                      description: If true, it answers no task and drafts no patch. It reads each patch that has passed the sandbox, and can only object.
                      type: boolean
                    rolledBack:
                      description: If true, no new task tries it.
                      type: boolean
                    secondOpinion:
                      description: If true, it is asked after a task has been answered, and its answer is shown beside the first.
                      type: boolean
                    shadow:
                      description: If true, it is asked after a task has been answered, and its answer is compared but not shown. It need not have passed the gate.
                      type: boolean
                    share:
                      description: The percentage of tasks that try it. The others go on to the next. The same evidence always falls the same way.
                      format: int32
                      maximum: 100.0
                      minimum: 0.0
                      nullable: true
                      type: integer
                  required:
                  - provider
                  type: object
                  x-kubernetes-validations:
                  - message: a candidate is a shadow or a second opinion, not both
                    rule: '!(has(self.shadow) && self.shadow && has(self.secondOpinion) && self.secondOpinion)'
                  - message: a reviewer is neither a shadow nor a second opinion
                    rule: '!(has(self.reviewer) && self.reviewer && (has(self.shadow) && self.shadow || has(self.secondOpinion) && self.secondOpinion))'
                maxItems: 8
                type: array
              route:
                description: The ModelRoute that was chosen, as namespace/name.
                maxLength: 317
                nullable: true
                type: string
              spent:
                description: The steps and sandbox Jobs that have been charged.
                nullable: true
                properties:
                  sandboxJobs:
                    description: Charged for a whole action, before its first Job. What a bisect or a repair did not need is given back.
                    format: int32
                    type: integer
                  steps:
                    description: The length of steps.
                    format: int32
                    type: integer
                required:
                - sandboxJobs
                - steps
                type: object
              steps:
                description: Each is written here, and counted, before it starts.
                items:
                  properties:
                    approval:
                      description: For a step with an effect, who let it run.
                      nullable: true
                      properties:
                        decision:
                          description: Their AiDecision's uid.
                          maxLength: 36
                          nullable: true
                          type: string
                        digest:
                          description: The action's digest.
                          maxLength: 71
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        granted:
                          description: False if a person denied it.
                          type: boolean
                        user:
                          description: The person. There is none if policy delegates the tool.
                          maxLength: 512
                          nullable: true
                          type: string
                      required:
                      - digest
                      - granted
                      type: object
                    attempts:
                      description: The candidates that were tried or passed over.
                      items:
                        properties:
                          deadline:
                            description: When it is cut short, so that a rules provider later in the route has time to answer.
                            format: date-time
                            maxLength: 40
                            nullable: true
                            type: string
                          finishedAt:
                            description: When it ended.
                            format: date-time
                            maxLength: 40
                            nullable: true
                            type: string
                          message:
                            description: What is happening, or what went wrong.
                            maxLength: 1024
                            type: string
                          outcome:
                            description: Queued, Starting or Running while it lasts; then Succeeded, or the reason why not.
                            enum:
                            - GatheringEvidence
                            - WaitingForSubject
                            - BrokerUnavailable
                            - Queued
                            - Starting
                            - Running
                            - AwaitingApproval
                            - Paused
                            - Succeeded
                            - Ready
                            - TenantNotEnabled
                            - Disabled
                            - TaskTypeNotAllowed
                            - InvalidPolicy
                            - SubjectNotFound
                            - NothingFailed
                            - EvidenceUnavailable
                            - NoRoute
                            - NoUsableProvider
                            - DeadlineExceeded
                            - StoreFailed
                            - SecretInEvidence
                            - ProviderNotFound
                            - Suspended
                            - TenantNotAllowed
                            - DataClassNotAllowed
                            - ProviderNotAllowed
                            - EgressNotAllowed
                            - ResidencyNotMet
                            - NotEvaluated
                            - EvaluationFailed
                            - ModelChanged
                            - RolledBack
                            - CircuitOpen
                            - BudgetExceeded
                            - SpendLimitReached
                            - RateLimitReached
                            - QueueTimeout
                            - Unschedulable
                            - PodRejected
                            - ImagePullFailed
                            - WeightsUnavailable
                            - ChecksumMismatch
                            - OutOfMemory
                            - EngineCrashed
                            - StartupTimeout
                            - Preempted
                            - PodLifetimeExceeded
                            - PodLost
                            - CredentialsUnavailable
                            - ProviderUnavailable
                            - ProviderRejected
                            - RateLimited
                            - QuotaExhausted
                            - ContextTooSmall
                            - ModelRefused
                            - InvalidAnswer
                            - OutcomeUnknown
                            - JoinedCallFailed
                            - Cancelled
                            - StepsExhausted
                            - Stalled
                            - ForbiddenAction
                            - ToolNotAllowed
                            - InvalidInput
                            - OutOfScope
                            - NotApproved
                            - ApprovalExpired
                            - SandboxUnavailable
                            - NoGoodCommit
                            - NotVerified
                            - BranchExists
                            - TargetNotFound
                            - DigestMismatch
                            - WrongState
                            - Stale
                            - AdmissionNotEnforced
                            - ConnectionNotFound
                            - NotGranted
                            - ConnectionUnavailable
                            - ConnectionRejected
                            - KindNotInstalled
                            - TaskRejected
                            - NothingToReport
                            - NoChangeProposal
                            - Outdated
                            - Folded
                            - InvalidSuite
                            - SpendLimitNear
                            - Forbidden
                            type: string
                          pod:
                            description: The inference pod in the models namespace, for a managed provider.
                            maxLength: 253
                            nullable: true
                            type: string
                          provider:
                            description: The AiProvider.
                            maxLength: 253
                            type: string
                          startedAt:
                            description: When the attempt began.
                            format: date-time
                            maxLength: 40
                            type: string
                        required:
                        - message
                        - outcome
                        - provider
                        - startedAt
                        type: object
                      maxItems: 8
                      type: array
                    class:
                      description: For a Tool step, its class.
                      enum:
                      - ReadOnly
                      - DraftOnly
                      - ReversibleLowRisk
                      - Privileged
                      - ForbiddenAutonomous
                      - null
                      nullable: true
                      type: string
                    digest:
                      description: For a Tool step, a digest of the tool and its input. A repeat ends the run.
                      maxLength: 71
                      nullable: true
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    finishedAt:
                      description: When it ended.
                      format: date-time
                      maxLength: 40
                      nullable: true
                      type: string
                    input:
                      description: For a Tool step, the model's input as JSON, masked and clipped.
                      maxLength: 1024
                      nullable: true
                      type: string
                    kind:
                      description: Plan and Model ask a model. Tool does what the step before asked for, if it may. In a repair, Draft and Review ask a model, and Verify is the guard and the sandbox.
                      enum:
                      - Plan
                      - Model
                      - Tool
                      - Draft
                      - Verify
                      - Review
                      type: string
                    message:
                      description: What is happening, or what came of it.
                      maxLength: 1024
                      type: string
                    outcome:
                      description: Running or AwaitingApproval while it lasts; then Succeeded, or the reason why not.
                      enum:
                      - GatheringEvidence
                      - WaitingForSubject
                      - BrokerUnavailable
                      - Queued
                      - Starting
                      - Running
                      - AwaitingApproval
                      - Paused
                      - Succeeded
                      - Ready
                      - TenantNotEnabled
                      - Disabled
                      - TaskTypeNotAllowed
                      - InvalidPolicy
                      - SubjectNotFound
                      - NothingFailed
                      - EvidenceUnavailable
                      - NoRoute
                      - NoUsableProvider
                      - DeadlineExceeded
                      - StoreFailed
                      - SecretInEvidence
                      - ProviderNotFound
                      - Suspended
                      - TenantNotAllowed
                      - DataClassNotAllowed
                      - ProviderNotAllowed
                      - EgressNotAllowed
                      - ResidencyNotMet
                      - NotEvaluated
                      - EvaluationFailed
                      - ModelChanged
                      - RolledBack
                      - CircuitOpen
                      - BudgetExceeded
                      - SpendLimitReached
                      - RateLimitReached
                      - QueueTimeout
                      - Unschedulable
                      - PodRejected
                      - ImagePullFailed
                      - WeightsUnavailable
                      - ChecksumMismatch
                      - OutOfMemory
                      - EngineCrashed
                      - StartupTimeout
                      - Preempted
                      - PodLifetimeExceeded
                      - PodLost
                      - CredentialsUnavailable
                      - ProviderUnavailable
                      - ProviderRejected
                      - RateLimited
                      - QuotaExhausted
                      - ContextTooSmall
                      - ModelRefused
                      - InvalidAnswer
                      - OutcomeUnknown
                      - JoinedCallFailed
                      - Cancelled
                      - StepsExhausted
                      - Stalled
                      - ForbiddenAction
                      - ToolNotAllowed
                      - InvalidInput
                      - OutOfScope
                      - NotApproved
                      - ApprovalExpired
                      - SandboxUnavailable
                      - NoGoodCommit
                      - NotVerified
                      - BranchExists
                      - TargetNotFound
                      - DigestMismatch
                      - WrongState
                      - Stale
                      - AdmissionNotEnforced
                      - ConnectionNotFound
                      - NotGranted
                      - ConnectionUnavailable
                      - ConnectionRejected
                      - KindNotInstalled
                      - TaskRejected
                      - NothingToReport
                      - NoChangeProposal
                      - Outdated
                      - Folded
                      - InvalidSuite
                      - SpendLimitNear
                      - Forbidden
                      type: string
                    startedAt:
                      description: When it began.
                      format: date-time
                      maxLength: 40
                      type: string
                    tool:
                      description: The tool that a Model step asked for, or that a Tool step is. It may be one that does not exist.
                      maxLength: 40
                      nullable: true
                      type: string
                    why:
                      description: For a Model step, the reason that it gave.
                      maxLength: 300
                      nullable: true
                      type: string
                  required:
                  - kind
                  - message
                  - outcome
                  - startedAt
                  type: object
                maxItems: 48
                type: array
              usage:
                description: What its model steps consumed.
                nullable: true
                properties:
                  cost:
                    description: The total at the providers' prices.
                    maxLength: 16
                    pattern: ^[0-9]{1,9}(\.[0-9]{1,6})?$
                    type: string
                  gpuSeconds:
                    description: Seconds of calls, times the GPUs that served them.
                    format: int64
                    type: integer
                  inputTokens:
                    description: Prompt tokens.
                    format: int64
                    type: integer
                  outputTokens:
                    description: Generated tokens.
                    format: int64
                    type: integer
                required:
                - cost
                - gpuSeconds
                - inputTokens
                - outputTokens
                type: object
              verification:
                description: How a repair is going, round by round. Code writes all of it.
                nullable: true
                properties:
                  base:
                    description: The commit that each patch was made on.
                    maxLength: 64
                    type: string
                  drafters:
                    description: The providers that may still draft, in order. One that fails in the same way twice is dropped.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 8
                    type: array
                  failedAlike:
                    description: Whether base failed in the sandbox as the subject did.
                    type: boolean
                  maxRounds:
                    description: The most rounds that it may take.
                    format: int32
                    type: integer
                  outcome:
                    description: 'Verified: the command failed on base and passed with the last round''s patch, and no check found fault. AlreadyPasses, Untestable: base gave nothing to fix. RoundsExhausted, Stalled, NoDraft, OutOfJobs, Stopped: no patch was verified.'
                    enum:
                    - Running
                    - Verified
                    - AlreadyPasses
                    - Untestable
                    - RoundsExhausted
                    - Stalled
                    - NoDraft
                    - OutOfJobs
                    - Stopped
                    type: string
                  reviewers:
                    description: The route's reviewers. None of them drafts.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 8
                    type: array
                  rounds:
                    description: One for each draft.
                    items:
                      properties:
                        drafter:
                          description: The provider that drafted it.
                          maxLength: 253
                          type: string
                        explanation:
                          description: What that model said was wrong. Nothing checks it, and status leaves it out.
                          maxLength: 1024
                          nullable: true
                          type: string
                        findings:
                          description: Why it was rejected. The next draft is told these.
                          items:
                            properties:
                              check:
                                description: The check that found it.
                                enum:
                                - Guard
                                - Sandbox
                                - Review
                                type: string
                              detail:
                                description: The path, the failure or the reviewer's words. Status leaves it out.
                                maxLength: 512
                                nullable: true
                                type: string
                              fault:
                                description: What sort it is, for programs.
                                enum:
                                - BadPath
                                - DeniedPath
                                - Symlink
                                - DoesNotApply
                                - TooLarge
                                - Secret
                                - HiddenText
                                - TestRemoved
                                - TestSkipped
                                - CommandChanged
                                - NoFix
                                - StillFails
                                - Flaky
                                - TestProvesNothing
                                - Objection
                                type: string
                              message:
                                description: The same for people.
                                maxLength: 512
                                type: string
                            required:
                            - check
                            - fault
                            - message
                            type: object
                          maxItems: 4
                          type: array
                        patch:
                          description: The digest of its diff, if the guard let it through.
                          maxLength: 71
                          nullable: true
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        reviewer:
                          description: The provider that reviewed it, if one did.
                          maxLength: 253
                          nullable: true
                          type: string
                        signature:
                          description: The same for rounds that were rejected in the same way.
                          maxLength: 71
                          nullable: true
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                      required:
                      - drafter
                      type: object
                    maxItems: 8
                    type: array
                required:
                - base
                - failedAlike
                - maxRounds
                - outcome
                type: object
              waitingSince:
                description: Since when it has been paused or waiting for approval.
                format: date-time
                maxLength: 40
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: AiAgentRun
        type: object
        x-kubernetes-validations:
        - message: status.recommendation cannot be removed
          rule: '!has(oldSelf.status) || !has(oldSelf.status.recommendation) || (has(self.status) && has(self.status.recommendation))'
    served: true
    storage: true
    subresources:
      status: {}
