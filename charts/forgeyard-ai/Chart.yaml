apiVersion: v2
name: forgeyard-ai
description: Explains CI failures with language models, and never lets a model become an authority
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars are stable from 1.33.
kubeVersion: ">=1.33.0-0"
