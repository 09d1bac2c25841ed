# Data: clean photos, and real dark pairs. Crops are most of a scene, since exposure is judged from their means.
base: uhddip-snow
steps: 1200
data:
  degradations: {lowlight: 3, well-exposed: 1}
  paired_share: 0.7
  span: [0.16, 1]
  holdout: 10
