redaction:
  patterns: ['badge ([0-9]+)$']
