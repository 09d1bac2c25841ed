network: turbo
config:
  widths:
  - 48
  - 64
  - 96
  depths:
  - 1
  - 1
  - 2
  context_widths:
  - 32
  - 64
  - 96
  context_depths:
  - 1
  - 1
  - 2
  context_pivot: 0
  context_local_contrast: false
  context_size: 64
  context_grid: 4
pretrained_encoder: false
steps: 16000
minutes: null
batch_size: 12
gradient_accumulation: 1
precision: auto
compile_blocks: []
cuda_graph: false
seed: 0
save_every: 1000
validate_every: 2500
data:
  crop_size: 80
  degradations:
    lowlight: 3.0
    well-exposed: 1.0
  paired_share: 0.45
  resynthesis_share: 0.15
  transplant_share: 0.0
  zoom:
  - 1.0
  - 4.0
  span: null
  turn_share: 0.25
  recolour_share: 0.4
  overcast_share: 0.0
  texture_share: 0.0
  deepen_blacks: false
  jitter_share: 0.3
  pool_megapixels: 400.0
  crops_per_sample: 256
  echo: 1
  echo_window: 256
  holdout: 10
optimizer:
  learning_rate: 0.001
  encoder_rate_share: 1.0
  betas:
  - 0.9
  - 0.99
  weight_decay: 0.05
  max_grad_norm: 0.5
  schedule: linear
  milestones: []
  warmup_steps: 200
  final_learning_rate: 0.0
  ema_decay: 0.998
losses:
  network: 1.0
  ms_ssim: 0.0
  perceptual: 0.0
  adversarial: 0.0
  adversarial_form: release
  perceptual_model: vgg16.tv_in1k
