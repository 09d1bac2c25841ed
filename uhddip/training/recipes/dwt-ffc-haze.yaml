# Data: clean photos, indoor ones too, and real hazy pairs. Crops are most of a scene, and the slow losses are left out.
# The shipped weights had an earlier run of 22,000 steps at a rate of 1.0e-3, which suits a start from scratch.
network: dwt-ffc
config:
  encoder: convnext_atto.d2_in1k
  encoder_widths: [96, 96, 128]
  stretch_contrast: true
  # Training uses neither of these, so they can be tuned afterwards on the held-out pairs.
  working_size: 64
  working_reach: 0.02
pretrained_encoder: true
steps: 4200
batch_size: 8
save_every: 250
data:
  crop_size: 64
  degradations: {haze: 8, smoke: 2, clean: 1}
  paired_share: 0.3
  resynthesis_share: 0.55
  transplant_share: 0.3
  span: [0.45, 1.1]
  turn_share: 0.25
  recolour_share: 0.6
  deepen_blacks: true
  jitter_share: 0.8
  pool_megapixels: 400
  crops_per_sample: 256
  holdout: 5
optimizer:
  learning_rate: 4.0e-4
  encoder_rate_share: 0.25
  weight_decay: 0.02
  schedule: linear
  warmup_steps: 100
  max_grad_norm: 0.5
  ema_decay: 0.995
losses:
  network: 10
  ms_ssim: 0.2
