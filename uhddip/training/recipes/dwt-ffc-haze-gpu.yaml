base: dwt-ffc-haze
steps: 20000
batch_size: 32
cuda_graph: true
save_every: 1000
validate_every: 4000
data:
  crop_size: 128
  degradations: {haze: 10, clean: 1}
  transplant_share: 0.25
  deepen_blacks: true
  echo: 3
optimizer:
  encoder_rate_share: 0.25
  warmup_steps: 200
  ema_decay: 0.998
