# Data: clean photos, and real dark pairs. Crops are most of a scene, since exposure is judged from their means.
base: uhddip-snow
steps: 3782
data:
  degradations: {lowlight: 3, well-exposed: 1}
  paired_share: 0.75
  span: [0.25, 1.4]
  turn_share: 0.25
  holdout: 10
optimizer:
  learning_rate: 2.0e-3
