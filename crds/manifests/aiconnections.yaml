# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: aiconnections.ai.forgeyard.dev
spec:
  group: ai.forgeyard.dev
  names:
    categories:
    - forgeyard
    kind: AiConnection
    plural: aiconnections
    singular: aiconnection
  scope: Cluster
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
        description: AiConnection is a CI service to read runs from, a Prometheus to read metrics from, or a place to send reports to. Its Secrets are in the install namespace, and a tenant gets only what spec.grants gives it.
        properties:
          spec:
            description: Where the service is, and who may use it. Set exactly one of github, gitlab, jenkins, prometheus, slack and webhook.
            properties:
              allowedDataClasses:
                default:
                - Public
                - Internal
                description: The classes of evidence that a report may quote. For any other, the report says where to read the answer.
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
              github:
                description: GitHub or GitHub Enterprise.
                nullable: true
                properties:
                  app:
                    description: A GitHub App. Each token that the broker makes of it is for one repository, and lasts an hour.
                    nullable: true
                    properties:
                      id:
                        description: The App's id.
                        format: int64
                        maximum: 2147483647.0
                        minimum: 1.0
                        type: integer
                      privateKeySecretRef:
                        description: Its private key, as the PEM file that GitHub gives.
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
                    required:
                    - id
                    - privateKeySecretRef
                    type: object
                  tokenSecretRef:
                    description: An access token.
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
                  url:
                    default: https://api.github.com
                    description: The API's URL. For GitHub Enterprise Server it ends in /api/v3.
                    maxLength: 256
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  webhookSecretRef:
                    description: The secret that GitHub signs workflow_run webhooks with. Without it, none is accepted.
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
                type: object
                x-kubernetes-validations:
                - message: set exactly one of app and tokenSecretRef
                  rule: has(self.app) != has(self.tokenSecretRef)
              gitlab:
                description: GitLab, hosted or your own.
                nullable: true
                properties:
                  tokenSecretRef:
                    description: An access token with the scope read_api, or api to comment and propose.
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
                  url:
                    default: https://gitlab.com
                    description: The server's URL, without /api/v4.
                    maxLength: 256
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  webhookSecretRef:
                    description: The secret token or signing token of its pipeline webhooks. Without it, none is accepted.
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
                required:
                - tokenSecretRef
                type: object
              grants:
                description: Who may do what. With none, no tenant may use the connection.
                items:
                  properties:
                    allow:
                      description: Read runs, logs, files and metrics. Comment on pull and merge requests. Propose a change, as a draft pull or merge request from a new branch. Notify through slack or webhook.
                      items:
                        enum:
                        - Read
                        - Comment
                        - Notify
                        - Propose
                        type: string
                      maxItems: 4
                      minItems: 1
                      type: array
                    matchers:
                      description: For prometheus, what every series that is read must match. {namespace} in a pattern stands for the tenant's name. The default is that the label namespace is that name.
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
                      minItems: 1
                      type: array
                    namespaces:
                      description: The tenants, by name. A * stands for any characters.
                      items:
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                    repositories:
                      description: Repositories or Jenkins projects, in any case. A * stands for any characters but /, and a last part of ** for all below.
                      items:
                        maxLength: 255
                        minLength: 1
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                  required:
                  - allow
                  - namespaces
                  type: object
                maxItems: 128
                type: array
              jenkins:
                description: A Jenkins controller.
                nullable: true
                properties:
                  tokenSecretRef:
                    description: That user's API token.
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
                  url:
                    description: The controller's URL.
                    maxLength: 256
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  user:
                    description: A user with the permissions Overall/Read and Job/Read.
                    maxLength: 253
                    type: string
                  webhookSecretRef:
                    description: The secret that a pipeline signs its webhook with. Without it, none is accepted.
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
                required:
                - tokenSecretRef
                - url
                - user
                type: object
              locality:
                default: External
                description: Where the service is. It decides whether the proxy is used, and what policy asks of a report.
                enum:
                - InCluster
                - OnPremises
                - External
                type: string
              prometheus:
                description: Prometheus, or a server with its query API.
                nullable: true
                properties:
                  tokenSecretRef:
                    description: A bearer token, if it needs one.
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
                  url:
                    description: The server's URL, without /api/v1.
                    maxLength: 256
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                required:
                - url
                type: object
              residency:
                description: Where the service keeps data, such as EU. Unset never satisfies an AiPolicy's residency rule.
                maxLength: 63
                nullable: true
                type: string
              slack:
                description: A Slack incoming webhook.
                nullable: true
                properties:
                  urlSecretRef:
                    description: The incoming webhook's URL, which is its credential.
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
                required:
                - urlSecretRef
                type: object
              webhook:
                description: A URL that is sent each report as JSON.
                nullable: true
                properties:
                  signingSecretRef:
                    description: If set, the header Forgeyard-Signature holds sha256= and the body's HMAC with this secret, in hex.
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
                  url:
                    description: Where to POST.
                    maxLength: 2048
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                required:
                - url
                type: object
            type: object
            x-kubernetes-validations:
            - message: set exactly one of github, gitlab, jenkins, prometheus, slack and webhook
              rule: '[has(self.github), has(self.gitlab), has(self.jenkins), has(self.prometheus), has(self.slack), has(self.webhook)].filter(set, set).size() == 1'
            - message: a grant for slack or webhook allows [Notify], and one for prometheus [Read]. One for a CI service lists repositories, and allows Read, Comment or Propose
              rule: '!has(self.grants) || self.grants.all(g, (has(self.slack) || has(self.webhook)) ? g.allow == [''Notify''] : has(self.prometheus) ? g.allow == [''Read''] : !(''Notify'' in g.allow) && has(g.repositories))'
          status:
            default:
              observedGeneration: -1
            description: Whether the connection works. Only the operator writes it.
            nullable: true
            properties:
              conditions:
                description: Ready is True if its Secrets exist and a CI service or Prometheus accepts the credential. It is checked every five minutes.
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
        title: AiConnection
        type: object
    served: true
    storage: true
    subresources:
      status: {}
