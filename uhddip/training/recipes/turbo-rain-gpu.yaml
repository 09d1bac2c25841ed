base: turbo-rain
steps: 1000000
minutes: 21
batch_size: 12
compile_blocks: [TurboForImageRestoration]
cuda_graph: true
save_every: 5000
validate_every: 20000
data:
  crop_size: 256
  echo: 3
optimizer:
  learning_rate: 1.2e-3
  warmup_steps: 300
  ema_decay: 0.999
