base: turbo-rain-gpu
data:
  degradations: {paper-snow: 4.5, snow: 4.2, clean: 1.3}
  texture_share: 0.05
