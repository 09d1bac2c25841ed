"""The part of a recipe that says how samples become batches."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from .degradations import DEGRADATIONS

Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataSettings(Settings):
    crop_size: PositiveInt = 128
    # What is done to clean photos, and how often, by weight. Pairs are used as they are.
    degradations: dict[str, PositiveFloat] = {}
    # When both kinds of data set are given: the share of crops taken from the paired ones.
    paired_share: Share = 0.5
    # The share of those whose gt is treated as one more clean photo.
    resynthesis_share: Share = 0
    # The share of clean photos that take the haze of a real pair in their batch, in place of a made-up degradation.
    transplant_share: Share = 0
    # The range of photo pixels to a crop pixel, for clean photos. Half the crops keep their own scale.
    zoom: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    # If set, every crop instead spans this range of shares of the photo's shorter side.
    span: tuple[PositiveFloat, PositiveFloat] | None = None
    # The share of crops that may be turned or upended. All may be mirrored.
    turn_share: Share = 1
    # The shares of clean photos given other colours, given dull light, and given fine stripes that must survive.
    recolour_share: Share = 0
    overcast_share: Share = 0
    texture_share: Share = 0
    # The share of clean photos pushed to pure colours with glints, whose texture a denoiser would otherwise eat.
    vivid_share: Share = 0
    # Stretch misty clean photos to full contrast before use.
    deepen_blacks: bool = False
    # The share of pairs whose input is made somewhat brighter, darker or milder.
    jitter_share: Share = 0
    # Decoded pictures kept for each data set, and the crops cut from a sample before it leaves.
    pool_megapixels: PositiveFloat = 30
    crops_per_sample: PositiveInt = 1
    # A fresh batch is cut once in `echo` steps, and each step draws its crops from the last `echo_window` of them.
    echo: PositiveInt = 1
    echo_window: PositiveInt = 256
    # Leading samples of each data set that validate, and never train: at most a fifth of a lone shard, or half of the
    # first of several.
    holdout: NonNegativeInt = 4

    @field_validator("degradations")
    @classmethod
    def _known(cls, degradations: dict[str, float]) -> dict[str, float]:
        if unknown := set(degradations) - set(DEGRADATIONS):
            raise ValueError(f"unknown degradation {', '.join(sorted(unknown))}; choose from {', '.join(DEGRADATIONS)}")
        return degradations
