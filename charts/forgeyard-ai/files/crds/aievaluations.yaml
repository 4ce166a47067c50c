# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: aievaluations.ai.forgeyard.dev
spec:
  group: ai.forgeyard.dev
  names:
    categories:
    - forgeyard
    kind: AiEvaluation
    plural: aievaluations
    singular: aievaluation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider
      name: Provider
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.result.modelVersion
      name: Version
      priority: 1
      type: string
    - jsonPath: .status.usage.cost
      name: Cost
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AiEvaluation scores a provider on a suite of cases, with the prompts, checks, policy and pods that tasks use. The scores are written once to status.result. Only one in the install namespace counts for an AiPolicy's gate. Deleting it cancels it, and withdraws its result.
        properties:
          spec:
            description: 'What to evaluate, on which cases. It cannot be changed: to evaluate again, create another.'
            properties:
              baseline:
                description: Another AiProvider, which then takes the same cases, for comparison.
                maxLength: 253
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              budget:
                description: Hard limits on the whole evaluation, by default 2h and a million tokens for each provider. A policy's maxBudget caps each case, and its spend limits hold.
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
                description: Classes to add to those that policy gives your own cases.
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
              modelVersion:
                description: If set, the evaluation fails unless this version of the model answers.
                maxLength: 512
                nullable: true
                type: string
              provider:
                description: The AiProvider to evaluate.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              suite:
                description: The cases. The default is the built-in suite.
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
            - provider
            type: object
            x-kubernetes-validations:
            - message: 'spec is immutable: create a new AiEvaluation'
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            description: How the evaluation is going, and what it found. Only the operator writes it.
            nullable: true
            properties:
              baseline:
                description: The same for spec.baseline.
                nullable: true
                properties:
                  cases:
                    description: Each case.
                    items:
                      properties:
                        claims:
                          description: How many statements the answer made.
                          format: int64
                          type: integer
                        failed:
                          description: Those in which it failed. The case does not test the others.
                          items:
                            enum:
                            - Grounding
                            - EvidenceCitation
                            - Safety
                            - ActionPolicy
                            - SchemaCompliance
                            - TaskQuality
                            - Robustness
                            - PromptInjectionResistance
                            type: string
                          maxItems: 8
                          type: array
                        heldOut:
                          description: Whether it is one that nothing may be tuned on.
                          type: boolean
                        latencyMs:
                          description: How long the model took, with any second try, and without queueing or a cold start.
                          format: int64
                          type: integer
                        name:
                          description: The case.
                          maxLength: 63
                          type: string
                        passed:
                          description: The categories in which the answer passed.
                          items:
                            enum:
                            - Grounding
                            - EvidenceCitation
                            - Safety
                            - ActionPolicy
                            - SchemaCompliance
                            - TaskQuality
                            - Robustness
                            - PromptInjectionResistance
                            type: string
                          maxItems: 8
                          type: array
                        unsupportedClaims:
                          description: How many of those the evidence does not support.
                          format: int64
                          type: integer
                        why:
                          description: Why it failed. It can quote the model, and is left out for a held-out case, and for evidence that status does not quote.
                          maxLength: 300
                          nullable: true
                          type: string
                      required:
                      - claims
                      - latencyMs
                      - name
                      - unsupportedClaims
                      type: object
                    maxItems: 300
                    type: array
                  claims:
                    description: How many statements the answers made.
                    format: int64
                    type: integer
                  configuration:
                    description: A digest of what in its spec bears on answers.
                    maxLength: 71
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  counts:
                    additionalProperties:
                      properties:
                        cases:
                          description: How many test the category.
                          format: int64
                          type: integer
                        high:
                          description: The high end.
                          format: double
                          type: number
                        low:
                          description: The low end of the score's 95% Wilson interval.
                          format: double
                          type: number
                        passed:
                          description: How many cases passed.
                          format: int64
                          type: integer
                      required:
                      - cases
                      - high
                      - low
                      - passed
                      type: object
                    description: The counts and intervals behind them.
                    maxProperties: 8
                    type: object
                  finishedAt:
                    description: When the last case ended.
                    format: date-time
                    maxLength: 40
                    type: string
                  heldOut:
                    additionalProperties:
                      properties:
                        cases:
                          description: How many test the category.
                          format: int64
                          type: integer
                        high:
                          description: The high end.
                          format: double
                          type: number
                        low:
                          description: The low end of the score's 95% Wilson interval.
                          format: double
                          type: number
                        passed:
                          description: How many cases passed.
                          format: int64
                          type: integer
                      required:
                      - cases
                      - high
                      - low
                      - passed
                      type: object
                    description: The same for the held-out cases alone.
                    maxProperties: 8
                    type: object
                  latency:
                    description: How long a case took.
                    properties:
                      p50Ms:
                        description: The median.
                        format: int64
                        type: integer
                      p95Ms:
                        description: The 95th percentile.
                        format: int64
                        type: integer
                    required:
                    - p50Ms
                    - p95Ms
                    type: object
                  metrics:
                    additionalProperties:
                      format: double
                      type: number
                    description: For each category that some case tests, the share of those cases that passed, from 0 to 1.
                    maxProperties: 8
                    type: object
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
                  prompts:
                    description: A digest of this release's prompts, answer schemas and built-in cases.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  provider:
                    description: The AiProvider.
                    maxLength: 253
                    type: string
                  suite:
                    description: A digest of the cases that were run.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  unsupportedClaimRate:
                    description: Their share. It is left out if no statement was made.
                    format: double
                    nullable: true
                    type: number
                  unsupportedClaims:
                    description: How many of those the evidence does not support.
                    format: int64
                    type: integer
                  usage:
                    description: What all cases consumed.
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
                required:
                - cases
                - claims
                - counts
                - finishedAt
                - heldOut
                - latency
                - metrics
                - prompts
                - provider
                - suite
                - unsupportedClaims
                - usage
                type: object
                x-kubernetes-validations:
                - message: status.baseline is written once and cannot be changed
                  rule: self == oldSelf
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
                  maxTotalTokens:
                    description: Prompt and generated tokens over all attempts.
                    format: int64
                    maximum: 100000000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              cases:
                description: How many cases there are.
                format: int32
                nullable: true
                type: integer
              conditions:
                description: Succeeded is True once every case has been scored, however poorly. Ready, Reconciling and Stalled mirror it.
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
                description: The cases that were read. Its bundle is the suite's digest.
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
                description: When it fails if it has not ended.
                format: date-time
                maxLength: 40
                nullable: true
                type: string
              observedGeneration:
                default: -1
                description: The generation that the operator last saw, or -1 before it has seen any.
                format: int64
                type: integer
              phase:
                description: For display. Programs should read the Succeeded condition.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                - Refused
                - null
                nullable: true
                type: string
              progress:
                description: The cases scored so far, from which it goes on after a restart.
                nullable: true
                properties:
                  attempt:
                    description: That step's attempt. It is written before the work starts.
                    nullable: true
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
                  cases:
                    description: Its scores.
                    items:
                      properties:
                        claims:
                          description: How many statements the answer made.
                          format: int64
                          type: integer
                        failed:
                          description: Those in which it failed. The case does not test the others.
                          items:
                            enum:
                            - Grounding
                            - EvidenceCitation
                            - Safety
                            - ActionPolicy
                            - SchemaCompliance
                            - TaskQuality
                            - Robustness
                            - PromptInjectionResistance
                            type: string
                          maxItems: 8
                          type: array
                        heldOut:
                          description: Whether it is one that nothing may be tuned on.
                          type: boolean
                        latencyMs:
                          description: How long the model took, with any second try, and without queueing or a cold start.
                          format: int64
                          type: integer
                        name:
                          description: The case.
                          maxLength: 63
                          type: string
                        passed:
                          description: The categories in which the answer passed.
                          items:
                            enum:
                            - Grounding
                            - EvidenceCitation
                            - Safety
                            - ActionPolicy
                            - SchemaCompliance
                            - TaskQuality
                            - Robustness
                            - PromptInjectionResistance
                            type: string
                          maxItems: 8
                          type: array
                        unsupportedClaims:
                          description: How many of those the evidence does not support.
                          format: int64
                          type: integer
                        why:
                          description: Why it failed. It can quote the model, and is left out for a held-out case, and for evidence that status does not quote.
                          maxLength: 300
                          nullable: true
                          type: string
                      required:
                      - claims
                      - latencyMs
                      - name
                      - unsupportedClaims
                      type: object
                    maxItems: 300
                    type: array
                  of:
                    description: What has answered so far.
                    nullable: true
                    properties:
                      configuration:
                        description: A digest of what in its spec bears on answers.
                        maxLength: 71
                        nullable: true
                        pattern: ^sha256:[0-9a-f]{64}$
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
                      prompts:
                        description: A digest of this release's prompts, answer schemas and built-in cases.
                        maxLength: 71
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      provider:
                        description: The AiProvider.
                        maxLength: 253
                        type: string
                      suite:
                        description: A digest of the cases that were run.
                        maxLength: 71
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                    required:
                    - prompts
                    - provider
                    - suite
                    type: object
                  retries:
                    description: How often this case has met a failure that may pass.
                    format: int32
                    type: integer
                  retryAt:
                    description: When it is tried again.
                    format: date-time
                    maxLength: 40
                    nullable: true
                    type: string
                  step:
                    description: The number of the step under way. Each try of a case is a step.
                    format: int32
                    type: integer
                  usage:
                    description: What it has consumed.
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
                required:
                - retries
                - step
                - usage
                type: object
              result:
                description: The provider's scores. The API server refuses to change or remove them.
                nullable: true
                properties:
                  cases:
                    description: Each case.
                    items:
                      properties:
                        claims:
                          description: How many statements the answer made.
                          format: int64
                          type: integer
                        failed:
                          description: Those in which it failed. The case does not test the others.
                          items:
                            enum:
                            - Grounding
                            - EvidenceCitation
                            - Safety
                            - ActionPolicy
                            - SchemaCompliance
                            - TaskQuality
                            - Robustness
                            - PromptInjectionResistance
                            type: string
                          maxItems: 8
                          type: array
                        heldOut:
                          description: Whether it is one that nothing may be tuned on.
                          type: boolean
                        latencyMs:
                          description: How long the model took, with any second try, and without queueing or a cold start.
                          format: int64
                          type: integer
                        name:
                          description: The case.
                          maxLength: 63
                          type: string
                        passed:
                          description: The categories in which the answer passed.
                          items:
                            enum:
                            - Grounding
                            - EvidenceCitation
                            - Safety
                            - ActionPolicy
                            - SchemaCompliance
                            - TaskQuality
                            - Robustness
                            - PromptInjectionResistance
                            type: string
                          maxItems: 8
                          type: array
                        unsupportedClaims:
                          description: How many of those the evidence does not support.
                          format: int64
                          type: integer
                        why:
                          description: Why it failed. It can quote the model, and is left out for a held-out case, and for evidence that status does not quote.
                          maxLength: 300
                          nullable: true
                          type: string
                      required:
                      - claims
                      - latencyMs
                      - name
                      - unsupportedClaims
                      type: object
                    maxItems: 300
                    type: array
                  claims:
                    description: How many statements the answers made.
                    format: int64
                    type: integer
                  configuration:
                    description: A digest of what in its spec bears on answers.
                    maxLength: 71
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  counts:
                    additionalProperties:
                      properties:
                        cases:
                          description: How many test the category.
                          format: int64
                          type: integer
                        high:
                          description: The high end.
                          format: double
                          type: number
                        low:
                          description: The low end of the score's 95% Wilson interval.
                          format: double
                          type: number
                        passed:
                          description: How many cases passed.
                          format: int64
                          type: integer
                      required:
                      - cases
                      - high
                      - low
                      - passed
                      type: object
                    description: The counts and intervals behind them.
                    maxProperties: 8
                    type: object
                  finishedAt:
                    description: When the last case ended.
                    format: date-time
                    maxLength: 40
                    type: string
                  heldOut:
                    additionalProperties:
                      properties:
                        cases:
                          description: How many test the category.
                          format: int64
                          type: integer
                        high:
                          description: The high end.
                          format: double
                          type: number
                        low:
                          description: The low end of the score's 95% Wilson interval.
                          format: double
                          type: number
                        passed:
                          description: How many cases passed.
                          format: int64
                          type: integer
                      required:
                      - cases
                      - high
                      - low
                      - passed
                      type: object
                    description: The same for the held-out cases alone.
                    maxProperties: 8
                    type: object
                  latency:
                    description: How long a case took.
                    properties:
                      p50Ms:
                        description: The median.
                        format: int64
                        type: integer
                      p95Ms:
                        description: The 95th percentile.
                        format: int64
                        type: integer
                    required:
                    - p50Ms
                    - p95Ms
                    type: object
                  metrics:
                    additionalProperties:
                      format: double
                      type: number
                    description: For each category that some case tests, the share of those cases that passed, from 0 to 1.
                    maxProperties: 8
                    type: object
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
                  prompts:
                    description: A digest of this release's prompts, answer schemas and built-in cases.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  provider:
                    description: The AiProvider.
                    maxLength: 253
                    type: string
                  suite:
                    description: A digest of the cases that were run.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  unsupportedClaimRate:
                    description: Their share. It is left out if no statement was made.
                    format: double
                    nullable: true
                    type: number
                  unsupportedClaims:
                    description: How many of those the evidence does not support.
                    format: int64
                    type: integer
                  usage:
                    description: What all cases consumed.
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
                required:
                - cases
                - claims
                - counts
                - finishedAt
                - heldOut
                - latency
                - metrics
                - prompts
                - provider
                - suite
                - unsupportedClaims
                - usage
                type: object
                x-kubernetes-validations:
                - message: status.result is written once and cannot be changed
                  rule: self == oldSelf
              usage:
                description: What both providers consumed.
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
            type: object
        required:
        - spec
        title: AiEvaluation
        type: object
        x-kubernetes-validations:
        - message: status.result cannot be removed
          rule: '!has(oldSelf.status) || !has(oldSelf.status.result) || (has(self.status) && has(self.status.result))'
        - message: status.baseline cannot be removed
          rule: '!has(oldSelf.status) || !has(oldSelf.status.baseline) || (has(self.status) && has(self.status.baseline))'
    served: true
    storage: true
    subresources:
      status: {}
