# Azure OpenAI with workload identity, and so no key. Evidence leaves the cluster only where a policy allows it.
# First set up the broker's identity, as in docs/providers.md.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: azure
spec:
  # The deployment's name.
  model: ci-explainer
  contextWindow: 128000
  endpoint:
    api: AzureOpenAI
    url: https://my-resource.openai.azure.com
    azureWorkloadIdentity: {}
    residency: EU
