network: dwt-ffc
config:
  encoder: convnext_atto.d2_in1k
  encoder_widths:
  - 96
  - 96
  - 128
  working_size: 128
pretrained_encoder: true
steps: 3300
minutes: null
batch_size: 8
gradient_accumulation: 1
precision: auto
seed: 0
save_every: 500
validate_every: 1000
data:
  crop_size: 96
  degradations:
    haze: 7.0
    smoke: 3.0
    clean: 1.0
  paired_share: 0.2
  resynthesis_share: 0.55
  zoom:
  - 1.0
  - 1.0
  span:
  - 0.55
  - 1.1
  turn_share: 0.25
  recolour_share: 0.7
  texture_share: 0.0
  jitter_share: 0.8
  pool_megapixels: 400.0
  crops_per_sample: 256
  holdout: 5
optimizer:
  learning_rate: 0.001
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
