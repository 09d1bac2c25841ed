base: uhddip-snow-gpu
data:
  degradations: {paper-rain: 8, clean: 1}
