# A minute of Turbo on the paper's rain, over made-up pictures.
base: turbo-rain
steps: 600
minutes: 0.7
save_every: 200
data:
  crop_size: 96
  degradations: {paper-rain: 1}
  overcast_share: 0
  holdout: 2
optimizer:
  learning_rate: 1.5e-3
  warmup_steps: 30
