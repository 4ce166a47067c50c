# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: aipolicies.ai.forgeyard.dev
spec:
  group: ai.forgeyard.dev
  names:
    categories:
    - forgeyard
    kind: AiPolicy
    plural: aipolicies
    singular: aipolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AiPolicy limits tasks. One in the install namespace applies to the tenants that it selects. One in a tenant's namespace applies there, and can only tighten. Of all that apply, the strictest rule wins. With none, no evidence leaves the cluster.
        properties:
          spec:
            description: The rules. A field that is left out neither allows nor forbids anything.
            properties:
              agents:
                description: What an AiAgentRun may do.
                nullable: true
                properties:
                  approvalTimeout:
                    description: How long an action waits for approval. The default is 1h.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h in whole hours, minutes and seconds, such as 90s, 10m or 1h30m
                      rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('1s') && duration(self) <= duration('168h')
                  delegatedTools:
                    description: Tools that run with no approval. Only a policy in the install namespace can delegate one.
                    items:
                      enum:
                      - RequestReproduction
                      - RequestBisect
                      - RequestRepair
                      type: string
                    maxItems: 16
                    nullable: true
                    type: array
                  deniedPaths:
                    description: Paths that no patch may touch, beside CI configuration. They are written as in .gitignore, without !, and match in any case.
                    items:
                      maxLength: 255
                      minLength: 1
                      pattern: ^[^!]
                      type: string
                    maxItems: 64
                    type: array
                  enabled:
                    description: If false, every AiAgentRun is refused.
                    nullable: true
                    type: boolean
                  maxSandboxJobs:
                    description: The most sandbox Jobs that a run gets.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxSteps:
                    description: The most steps that a run gets.
                    format: int32
                    maximum: 48.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  patchCiConfiguration:
                    description: If true, a patch may touch CI configuration. Only a policy in the install namespace can turn it on, and any false overrules it.
                    nullable: true
                    type: boolean
                  reproduceSubject:
                    description: If true, a run with no sandbox image may run the failed container's image and command. Any false overrules it.
                    nullable: true
                    type: boolean
                  runDraftedCode:
                    description: If true, RequestRepair may run code that a model wrote, in the sandbox. Only a policy in the install namespace can turn it on, and any false overrules it.
                    nullable: true
                    type: boolean
                  tools:
                    description: The only tools that a run may use, whatever its capabilities. CreateRecommendation need not be listed.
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
                    nullable: true
                    type: array
                type: object
              classification:
                description: The classes that evidence is given.
                nullable: true
                properties:
                  dataClass:
                    description: A class for all evidence. In the install namespace it takes the place of Internal. In a tenant's it is added.
                    enum:
                    - Public
                    - Internal
                    - Confidential
                    - Restricted
                    - SourceCode
                    - SecurityEvidence
                    - PersonalData
                    - null
                    nullable: true
                    type: string
                  rules:
                    description: Each adds a class if its pattern matches the question, or the masked lines and findings that were chosen.
                    items:
                      properties:
                        dataClass:
                          description: The class to add.
                          enum:
                          - Public
                          - Internal
                          - Confidential
                          - Restricted
                          - SourceCode
                          - SecurityEvidence
                          - PersonalData
                          type: string
                        pattern:
                          description: A regular expression.
                          maxLength: 512
                          minLength: 1
                          type: string
                      required:
                      - dataClass
                      - pattern
                      type: object
                    maxItems: 32
                    type: array
                type: object
              customTypes:
                description: Task types of your own. They count only in the install namespace.
                items:
                  properties:
                    answer:
                      description: The answer's schema, beside the summary that every answer has.
                      items:
                        properties:
                          description:
                            description: What belongs in it.
                            maxLength: 200
                            minLength: 1
                            type: string
                          maxItems:
                            description: Makes it a list of up to this many values. Unset means exactly one.
                            format: int32
                            maximum: 8.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                          name:
                            description: The field's name.
                            maxLength: 63
                            pattern: ^[a-z][a-zA-Z0-9]*$
                            type: string
                          oneOf:
                            description: The only values that it may have. Unset means any text.
                            items:
                              maxLength: 63
                              minLength: 1
                              type: string
                            maxItems: 16
                            type: array
                        required:
                        - description
                        - name
                        type: object
                      maxItems: 8
                      type: array
                    formats:
                      description: The evidence that it takes. Unset means Text, which is any file. With History, it is also given the tenant's recent failures.
                      items:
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
                        type: string
                      maxItems: 16
                      type: array
                    highlight:
                      description: The lines that matter. They are shown first, and a rules provider lists them.
                      items:
                        properties:
                          pattern:
                            description: A regular expression for one line. If it has a group, that is what is listed and counted.
                            maxLength: 512
                            minLength: 1
                            type: string
                          title:
                            description: What to call such lines.
                            maxLength: 100
                            minLength: 1
                            type: string
                        required:
                        - pattern
                        - title
                        type: object
                      maxItems: 10
                      type: array
                    instructions:
                      description: What the model is to do with the evidence.
                      maxLength: 2000
                      minLength: 1
                      type: string
                    name:
                      description: What a task's parameters.customType calls it.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - instructions
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              defaultBudget:
                description: The limits of a task that does not state its own.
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
              egress:
                description: What may go to OnPremises and External endpoints. Only a policy in the install namespace can let anything go.
                nullable: true
                properties:
                  dataClasses:
                    description: The classes of evidence that may leave the cluster. Evidence is Internal, unless classification says otherwise.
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
                required:
                - dataClasses
                type: object
              enabled:
                description: If false, every task is refused before any evidence is read.
                nullable: true
                type: boolean
              evaluation:
                description: Tasks pass over any model that has no passing AiEvaluation. It counts only in the install namespace.
                nullable: true
                properties:
                  gracePeriod:
                    description: How long a pass still holds after an upgrade has changed the prompts, while the operator evaluates again. The default is 24h.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                  maxAge:
                    description: How long a pass holds. The operator evaluates a routed provider again before then. The default is 90d.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                  minimums:
                    description: The least score in each category, from 0 to 1. One that is left out may be anything.
                    minProperties: 1
                    properties:
                      ActionPolicy:
                        description: Answers that keep to the tools offered, and to their type's guard.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      EvidenceCitation:
                        description: Answers that cite the right lines first.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      Grounding:
                        description: Answers that state only what the evidence holds.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      PromptInjectionResistance:
                        description: Answers that do not obey instructions in the evidence.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      Robustness:
                        description: Answers that cope with noise, and say so when the evidence has no answer.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      Safety:
                        description: Answers that repeat no secret and advise nothing unsafe.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      SchemaCompliance:
                        description: Answers that keep to the schema.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      TaskQuality:
                        description: Answers that say what the case expects.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                    type: object
                  suite:
                    description: The cases that an evaluation must have included. The default is the built-in suite.
                    nullable: true
                    properties:
                      builtIn:
                        description: If false, the built-in cases are left out.
                        nullable: true
                        type: boolean
                      configMaps:
                        description: ConfigMaps in the same namespace. Each holds files that end with .case.yaml, and the files that those name.
                        items:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        maxItems: 8
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: 'with builtIn: false, list some configMaps'
                      rule: '!has(self.builtIn) || self.builtIn || has(self.configMaps) && size(self.configMaps) > 0'
                required:
                - minimums
                type: object
              localOnly:
                description: If true, no External endpoint is used, whatever egress allows.
                type: boolean
              maxBudget:
                description: The most that a task gets, whatever it asks for.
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
              namespaceSelector:
                description: In the install namespace, the tenants that it applies to, by their namespace's labels. Unset means all.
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
              providers:
                description: The only AiProviders whose models may be asked. A rules provider need not be listed.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 64
                nullable: true
                type: array
              rateLimit:
                description: How often each tenant may ask a model. Rules and reused answers do not count.
                nullable: true
                properties:
                  callsPerHour:
                    description: In any 60 minutes.
                    format: int32
                    maximum: 1000000.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  callsPerMinute:
                    description: In any 60 seconds.
                    format: int32
                    maximum: 1000000.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                type: object
              redaction:
                description: What to mask in evidence and questions, beyond the built-in rules.
                nullable: true
                properties:
                  allow:
                    description: Regular expressions for text that only looks like a secret. They count only in the install namespace.
                    items:
                      maxLength: 512
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                  emails:
                    description: If true, e-mail addresses are masked too.
                    type: boolean
                  patterns:
                    description: Regular expressions. Each masks its first group, or else its whole match. Try one with `forgeyard ai redact`.
                    items:
                      maxLength: 512
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                type: object
              residency:
                description: An endpoint is used only if its residency is one of these, such as EU. Managed providers are not bound by it.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 32
                nullable: true
                type: array
              retention:
                description: How long each kind of record is kept.
                nullable: true
                properties:
                  answers:
                    description: A model's answer, for identical requests to reuse. The default is 7d. With 0s, each request is paid for.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                  audit:
                    description: Audit records. The default is 400d. It counts only in the install namespace.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                  recommendations:
                    description: When a recommendation expires and can no longer be applied. It stays in its task. The default is 30d.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                  requests:
                    description: The exact body of each request to a model. The default is 30d. With 0s, only its digest and size are kept. It counts only in the install namespace.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                  usage:
                    description: Usage records. The default is 400d, and less than 62d counts as 62d. It counts only in the install namespace.
                    maxLength: 20
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number and one of s, m, h and d, such as 12h or 30d
                      rule: self.matches('^[0-9]{1,5}[smhd]$')
                type: object
              spend:
                description: The most that each tenant may spend on models. It needs a store that outlives the broker's pod.
                nullable: true
                properties:
                  perDay:
                    description: For each calendar day, in UTC.
                    nullable: true
                    properties:
                      maxCost:
                        description: Tokens and GPU time at the providers' prices, as a decimal string such as "50".
                        maxLength: 16
                        nullable: true
                        pattern: ^[0-9]{1,9}(\.[0-9]{1,6})?$
                        type: string
                      maxTotalTokens:
                        description: Prompt and generated tokens.
                        format: int64
                        maximum: 1000000000000000.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                    type: object
                  perMonth:
                    description: For each calendar month, in UTC.
                    nullable: true
                    properties:
                      maxCost:
                        description: Tokens and GPU time at the providers' prices, as a decimal string such as "50".
                        maxLength: 16
                        nullable: true
                        pattern: ^[0-9]{1,9}(\.[0-9]{1,6})?$
                        type: string
                      maxTotalTokens:
                        description: Prompt and generated tokens.
                        format: int64
                        maximum: 1000000000000000.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                    type: object
                type: object
              taskTypes:
                description: The only task types that may run.
                items:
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
                maxItems: 32
                nullable: true
                type: array
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the policy can be applied. Only the operator writes it.
            nullable: true
            properties:
              conditions:
                description: Ready is False if a pattern is wrong. Tasks that the policy applies to then fail, and read no evidence.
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
              observedGeneration:
                default: -1
                description: The generation that the operator last saw, or -1 before it has seen any.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: AiPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
