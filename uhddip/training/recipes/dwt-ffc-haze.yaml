# Data: clean photos, and real hazy pairs. Crops are most of a scene, and the slow losses are left out.
# The shipped weights had an earlier run too; see their training.json.
network: dwt-ffc
config:
  encoder: convnext_atto.d2_in1k
  encoder_widths: [96, 96, 128]
  working_size: 128
pretrained_encoder: true
steps: 3300
batch_size: 8
save_every: 500
validate_every: 1000
data:
  crop_size: 96
  degradations: {haze: 7, smoke: 3, clean: 1}
  paired_share: 0.2
  resynthesis_share: 0.55
  span: [0.55, 1.1]
  turn_share: 0.25
  recolour_share: 0.7
  jitter_share: 0.8
  pool_megapixels: 400
  crops_per_sample: 256
  holdout: 5
optimizer:
  learning_rate: 1.0e-3
  weight_decay: 0.02
  schedule: linear
  warmup_steps: 100
  max_grad_norm: 0.5
  ema_decay: 0.995
losses:
  network: 10
  ms_ssim: 0.2
