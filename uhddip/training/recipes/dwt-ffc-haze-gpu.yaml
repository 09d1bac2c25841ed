base: dwt-ffc-haze
config:
  working_size: 128
steps: 20000
batch_size: 32
cuda_graph: true
save_every: 1000
data:
  crop_size: 128
  echo: 3
optimizer:
  learning_rate: 1.0e-3
  warmup_steps: 200
  ema_decay: 0.998
