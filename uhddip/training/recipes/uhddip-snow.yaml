# Data: clean photos. The paper's network, loss and snow, with small crops and a higher rate to suit two CPU cores.
# From scratch, a rate of 3.0e-3 suits it.
network: uhddip
steps: 1800
batch_size: 4
save_every: 500
data:
  crop_size: 64
  degradations: {paper-snow: 8, clean: 1}
  zoom: [0.6, 2]
  recolour_share: 0.3
  pool_megapixels: 400
  crops_per_sample: 256
optimizer:
  algorithm: muon
  learning_rate: 1.5e-3
  betas: [0.9, 0.95]
  weight_decay: 1.0e-3
  schedule: linear
  warmup_steps: 50
  max_grad_norm: 1
  ema_decay: 0.99
