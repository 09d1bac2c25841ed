"""Make the app's examples from the photos in Debian's lomiri-wallpapers-16.04: python -m benchmarks.examples DIR"""

import sys
from pathlib import Path

import numpy as np
import pyvips

from uhddip.data.degradations import DEGRADATIONS, Shot
from uhddip.photos.photo import from_float, to_float

EXAMPLES = Path(__file__).parents[1] / "uhddip/ui/examples"
# No checkpoint has trained on these photos.
SOURCES = {
    "snow": ("picosdeeuropa_by_Aitzol_Berasategi.jpg", "paper-snow", 3),
    "rain": ("seeding_by_Clements_Engelhardt.jpg", "paper-rain", 1),
    "haze": ("aitzgorri_by_Aitzol_Berasategi.jpg", "haze", 1),
    "lowlight": ("Picture_1A_by_freespace.jpg", "lowlight", 2),
}


def main(wallpapers: Path) -> None:
    for task, (file, degradation, seed) in SOURCES.items():
        clean = pyvips.Image.thumbnail(str(wallpapers / file), 1344, height=896, crop="centre").numpy()
        spoiled, _ = DEGRADATIONS[degradation](Shot(to_float(clean)), np.random.default_rng(seed))
        pyvips.Image.new_from_array(from_float(spoiled.pixels)).jpegsave(str(EXAMPLES / f"{task}.jpg"), Q=92)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
