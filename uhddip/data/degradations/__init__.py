"""Ways to spoil a clean picture. Each takes a clean `Shot` and a generator, and returns (input, target)."""

from collections.abc import Callable

import numpy as np

from . import haze, lowlight, paper, weather
from .shot import Shot

Degradation = Callable[[Shot, np.random.Generator], tuple[Shot, Shot]]

DEGRADATIONS: dict[str, Degradation] = {
    "paper-snow": paper.add_snow,
    "paper-rain": paper.add_rain,
    "snow": weather.add_snow,
    "rain": weather.add_rain,
    "downpour": weather.add_downpour,
    "haze": haze.add_haze,
    "far-haze": haze.add_far_haze,
    "smoke": haze.add_smoke,
    "lowlight": lowlight.darken,
    "well-exposed": lowlight.keep_well_exposed,
    "clean": weather.keep_clean,
}

__all__ = ["DEGRADATIONS", "Degradation", "Shot"]
