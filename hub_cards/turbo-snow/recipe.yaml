network: turbo
config: {}
pretrained_encoder: false
steps: 16000
minutes: null
batch_size: 8
gradient_accumulation: 1
precision: auto
seed: 0
save_every: 1000
validate_every: 5000
data:
  crop_size: 128
  degradations:
    paper-snow: 5.0
    snow: 4.0
    clean: 1.5
  paired_share: 0.5
  resynthesis_share: 0.0
  zoom:
  - 0.6
  - 4.0
  span: null
  turn_share: 1.0
  recolour_share: 0.5
  texture_share: 0.05
  jitter_share: 0.0
  pool_megapixels: 400.0
  crops_per_sample: 256
  holdout: 6
optimizer:
  learning_rate: 0.0015
  betas:
  - 0.9
  - 0.99
  weight_decay: 0.01
  max_grad_norm: 0.3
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
