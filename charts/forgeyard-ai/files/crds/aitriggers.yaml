# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: aitriggers.ai.forgeyard.dev
spec:
  group: ai.forgeyard.dev
  names:
    categories:
    - forgeyard
    kind: AiTrigger
    plural: aitriggers
    singular: aitrigger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.created
      name: Tasks
      type: integer
    - jsonPath: .status.skipped
      name: Skipped
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AiTrigger makes one AiTask for each failure that ends after it was created. Deleting it leaves those tasks.
        properties:
          spec:
            description: Which failures to explain, how, and whom to tell.
            properties:
              keep:
                description: How long its tasks stay before they are deleted. The default is 7d.
                maxLength: 20
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a number and one of s, m, h and d, such as 12h or 30d
                  rule: self.matches('^[0-9]{1,5}[smhd]$')
              maxPerHour:
                default: 60
                description: The most tasks in any hour. Failures beyond it get none, and are counted in status.skipped.
                format: int32
                maximum: 1000.0
                minimum: 1.0
                type: integer
              report:
                description: Where each answer is sent.
                items:
                  properties:
                    comment:
                      description: 'Keep one comment on the run''s pull or merge request. Write `comment: {}`.'
                      nullable: true
                      type: object
                    connection:
                      description: The name of a slack or webhook AiConnection that grants this namespace Notify.
                      maxLength: 253
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of comment and connection
                    rule: has(self.comment) != has(self.connection)
                maxItems: 4
                type: array
              suspend:
                default: false
                description: If true, it makes no tasks, and what fails meanwhile is never explained.
                type: boolean
              template:
                description: What each task asks.
                properties:
                  budget:
                    description: As in an AiTask.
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
                      maxTotalTokens:
                        description: Prompt and generated tokens over all attempts.
                        format: int64
                        maximum: 100000000.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                    type: object
                  dataClasses:
                    description: As in an AiTask.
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
                    description: As in an AiTask, but for uploads.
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
                  parameters:
                    description: As in an AiTask.
                    properties:
                      customType:
                        description: 'Custom: the name of one of an admin''s AiPolicy''s customTypes.'
                        maxLength: 63
                        nullable: true
                        type: string
                      mandatoryTests:
                        description: 'TestSelectionHint: the tests or suites that always run. The answer repeats them, and can only add others.'
                        items:
                          maxLength: 512
                          minLength: 1
                          type: string
                        maxItems: 256
                        type: array
                      query:
                        description: 'NaturalLanguageQuery: run this, and read no question.'
                        nullable: true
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
                      requiredChecks:
                        description: 'PipelineOptimization and CostOptimization: the jobs or checks that a merge requires. No advice drops or skips one.'
                        items:
                          maxLength: 512
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                      slos:
                        description: 'ReliabilityRecommendation: the objectives to measure burn rates against.'
                        items:
                          description: 'A share of requests that must succeed. It holds no PromQL: code builds each query, with the matchers of the grant.'
                          properties:
                            errors:
                              description: The counter of those that failed.
                              properties:
                                matchers:
                                  description: Which of its series.
                                  items:
                                    properties:
                                      label:
                                        description: A label's name.
                                        maxLength: 200
                                        pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                                        type: string
                                      pattern:
                                        description: A regular expression that its whole value must match, such as 5.. or checkout.
                                        maxLength: 200
                                        type: string
                                    required:
                                    - label
                                    - pattern
                                    type: object
                                  maxItems: 8
                                  type: array
                                metric:
                                  description: A metric's name.
                                  maxLength: 200
                                  pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                                  type: string
                              required:
                              - metric
                              type: object
                            name:
                              description: What your team calls it.
                              maxLength: 63
                              minLength: 1
                              type: string
                            objective:
                              description: A percentage below 100, in quotes, such as "99.9".
                              maxLength: 8
                              pattern: ^[0-9]{1,2}(\.[0-9]{1,5})?$
                              type: string
                            total:
                              description: The counter of all requests.
                              properties:
                                matchers:
                                  description: Which of its series.
                                  items:
                                    properties:
                                      label:
                                        description: A label's name.
                                        maxLength: 200
                                        pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                                        type: string
                                      pattern:
                                        description: A regular expression that its whole value must match, such as 5.. or checkout.
                                        maxLength: 200
                                        type: string
                                    required:
                                    - label
                                    - pattern
                                    type: object
                                  maxItems: 8
                                  type: array
                                metric:
                                  description: A metric's name.
                                  maxLength: 200
                                  pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                                  type: string
                              required:
                              - metric
                              type: object
                          required:
                          - errors
                          - name
                          - objective
                          - total
                          type: object
                        maxItems: 8
                        type: array
                      window:
                        description: How far back to look at metrics, Events and history, in hours or days, such as 12h or 14d.
                        maxLength: 4
                        nullable: true
                        pattern: ^[1-9][0-9]{0,2}[hd]$
                        type: string
                    type: object
                  question:
                    description: As in an AiTask.
                    maxLength: 2000
                    nullable: true
                    type: string
                  rulesOnly:
                    description: As in an AiTask.
                    type: boolean
                  type:
                    description: As in an AiTask.
                    enum:
                    - FailureSummary
                    - RootCauseHypothesis
                    - PipelineOptimization
                    - TestSelectionHint
                    - ResourceTuning
                    - CostOptimization
                    - ReliabilityRecommendation
                    - MigrationAssistance
                    - CodeReviewAssistance
                    - NaturalLanguageQuery
                    - RunbookAssistance
                    - Custom
                    type: string
                required:
                - type
                type: object
              when:
                description: Which failures. Set exactly one of objectFailed and runFailed.
                properties:
                  objectFailed:
                    description: An object in this namespace ends in failure.
                    nullable: true
                    properties:
                      kind:
                        description: Which kind to watch.
                        enum:
                        - Job
                        - Pod
                        - TaskRun
                        - PipelineRun
                        - Workflow
                        - Deployment
                        - CronJob
                        type: string
                      selector:
                        description: Which of them, by their labels. Unset means all.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Requirements that must all hold.
                            items:
                              properties:
                                key:
                                  description: The label's key.
                                  maxLength: 317
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  items:
                                    maxLength: 63
                                    type: string
                                  maxItems: 256
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)
                            maxItems: 16
                            type: array
                          matchLabels:
                            additionalProperties:
                              maxLength: 63
                              type: string
                            description: Labels that must all be present with these values.
                            maxProperties: 32
                            type: object
                        type: object
                    required:
                    - kind
                    type: object
                  runFailed:
                    description: A run in a CI service ends in failure.
                    nullable: true
                    properties:
                      connection:
                        description: The name of an AiConnection that grants this namespace Read on the repositories.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      forks:
                        default: RulesOnly
                        description: What a run of a fork's code gets. Whoever opens the request writes its log, so by default no model reads it.
                        enum:
                        - RulesOnly
                        - Model
                        - Ignore
                        type: string
                      poll:
                        description: How often to ask for runs. The default is 30s, and less than 10s counts as 10s. With a webhook, polling only catches lost deliveries and can be rare.
                        maxLength: 20
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                          rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                      repositories:
                        description: Repositories or Jenkins projects, each by its whole name.
                        items:
                          maxLength: 255
                          pattern: ^\.*[\w-][\w .-]*(/\.*[\w-][\w .-]*)*$
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                    required:
                    - connection
                    - repositories
                    type: object
                    x-kubernetes-validations:
                    - message: poll can be at most 1h
                      rule: '!has(self.poll) || duration(self.poll) <= duration(''1h'')'
                type: object
                x-kubernetes-validations:
                - message: set exactly one of objectFailed and runFailed
                  rule: has(self.objectFailed) != has(self.runFailed)
            required:
            - template
            - when
            type: object
            x-kubernetes-validations:
            - message: 'a comment goes to the pull or merge request of a run: it needs when.runFailed'
              rule: has(self.when.runFailed) || !has(self.report) || self.report.all(r, !has(r.comment))
            - message: a template's evidence is a configMap, prometheus or, with when.runFailed, an artifact, file or diff
              rule: '!has(self.template.evidence) || self.template.evidence.all(e, has(e.configMap) || has(e.prometheus) || has(self.when.runFailed) && !has(e.upload))'
            - message: 'a Deployment or CronJob never ends in failure: watch its Pods or Jobs'
              rule: '!has(self.when.objectFailed) || !(self.when.objectFailed.kind in [''Deployment'', ''CronJob''])'
            - message: only a failure's explanation is posted as a comment
              rule: self.template.type in ['FailureSummary', 'RootCauseHypothesis'] || !has(self.report) || self.report.all(r, !has(r.comment))
            - message: only ResourceTuning and ReliabilityRecommendation read prometheus, and only one
              rule: '!has(self.template.evidence) || self.template.evidence.filter(e, has(e.prometheus)).size() <= (self.template.type in [''ResourceTuning'', ''ReliabilityRecommendation''] ? 1 : 0)'
            - message: type Custom and parameters.customType go together
              rule: (self.template.type == 'Custom') == (has(self.template.parameters) && has(self.template.parameters.customType))
            - message: a NaturalLanguageQuery needs a question, or parameters.query
              rule: self.template.type != 'NaturalLanguageQuery' || has(self.template.question) || has(self.template.parameters) && has(self.template.parameters.query)
          status:
            default:
              observedGeneration: -1
            description: What the trigger has done. Only the operator writes it.
            nullable: true
            properties:
              conditions:
                description: Ready is True while it sees every failure that it should.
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
              created:
                default: 0
                description: How many tasks it has made.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: The generation that the operator last saw, or -1 before it has seen any.
                format: int64
                type: integer
              recent:
                description: The failures since then, and the tasks of the last hour. It keeps one failure from getting two tasks.
                items:
                  properties:
                    createdAt:
                      description: When its task was made, if one was.
                      format: date-time
                      maxLength: 40
                      nullable: true
                      type: string
                    endedAt:
                      description: When the run ended.
                      format: date-time
                      maxLength: 40
                      type: string
                    id:
                      description: The end of its task's name.
                      maxLength: 12
                      type: string
                  required:
                  - endedAt
                  - id
                  type: object
                maxItems: 2000
                type: array
              since:
                description: Failures that ended before this are no longer looked at. It is unset while the trigger is suspended.
                format: date-time
                maxLength: 40
                nullable: true
                type: string
              skipped:
                default: 0
                description: How many failures got none because of maxPerHour.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: AiTrigger
        type: object
        x-kubernetes-validations:
        - message: the name becomes a label, so it can have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
