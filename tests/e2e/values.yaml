operator:
  tolerations: [{operator: Exists}]
broker:
  tolerations: [{operator: Exists}]
  store: {existingClaim: store}
