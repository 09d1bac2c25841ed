network: dwt-ffc
config:
  encoder: convnext_atto.d2_in1k
  encoder_widths:
  - 96
  - 96
  - 128
  stretch_contrast: true
  working_size: 64
  working_reach: 0.02
pretrained_encoder: true
steps: 4200
minutes: 22.0
batch_size: 8
gradient_accumulation: 1
precision: auto
compile_blocks: []
cuda_graph: false
seed: 1
save_every: 250
validate_every: 5000
data:
  crop_size: 64
  degradations:
    haze: 8.0
    smoke: 2.0
    clean: 1.0
  paired_share: 0.3
  resynthesis_share: 0.55
  transplant_share: 0.3
  zoom:
  - 1.0
  - 1.0
  span:
  - 0.45
  - 1.1
  turn_share: 0.25
  recolour_share: 0.6
  overcast_share: 0.0
  texture_share: 0.0
  deepen_blacks: true
  jitter_share: 0.8
  pool_megapixels: 400.0
  crops_per_sample: 256
  echo: 1
  echo_window: 256
  holdout: 5
optimizer:
  learning_rate: 0.0004
  encoder_rate_share: 0.25
  betas:
  - 0.9
  - 0.99
  weight_decay: 0.02
  max_grad_norm: 0.5
  schedule: linear
  milestones: []
  warmup_steps: 100
  final_learning_rate: 0.0
  ema_decay: 0.995
losses:
  network: 10.0
  ms_ssim: 0.2
  perceptual: 0.0
  adversarial: 0.0
  adversarial_form: release
  perceptual_model: vgg16.tv_in1k
