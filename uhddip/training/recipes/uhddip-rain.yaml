# Data: clean photos. Start it from uhddip-snow, with --init.
base: uhddip-snow
steps: 3950
data:
  degradations: {paper-rain: 8, clean: 1}
