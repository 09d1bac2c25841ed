# Data: clean photos. A larger network than the shipped one, from scratch, on broader weather.
base: turbo-rain
config:
  widths: [48, 80, 128]
  depths: [1, 2, 4]
steps: 60000
batch_size: 12
compile_blocks: [TurboForImageRestoration]
cuda_graph: true
save_every: 5000
validate_every: 20000
data:
  crop_size: 256
  degradations: {paper-rain: 4, rain: 3.5, downpour: 1.2, clean: 1.3}
  texture_share: 0.08
  echo: 3
optimizer:
  learning_rate: 1.2e-3
  warmup_steps: 300
  ema_decay: 0.999
