"""A recipe: everything that decides a training run except its data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from ..data.settings import DataSettings, Settings, Share

RECIPES = Path(__file__).with_name("recipes")
Decay = Annotated[float, Field(ge=0, lt=1)]


class OptimizerSettings(Settings):
    # AdamW with no weight decay is Adam. "muon" takes over the weights that mix channels, and leaves AdamW the rest.
    algorithm: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 5e-4
    # A pretrained encoder learns at this share of the rate, so that it keeps what it knows.
    encoder_rate_share: Share = 1
    betas: tuple[Decay, Decay] = (0.9, 0.99)
    weight_decay: NonNegativeFloat = 0
    max_grad_norm: PositiveFloat | None = None
    # "halving" halves the rate at each of `milestones`, which are shares of the run.
    schedule: Literal["cosine", "linear", "constant", "halving"] = "cosine"
    milestones: tuple[Share, ...] = ()
    warmup_steps: NonNegativeInt = 0
    final_learning_rate: NonNegativeFloat = 0
    # Zero keeps no average, and saves the weights as they are.
    ema_decay: Decay = 0


class LossSettings(Settings):
    """Weights of the network's own loss and of those that can be added to any network."""

    network: NonNegativeFloat = 1
    ms_ssim: NonNegativeFloat = 0
    perceptual: NonNegativeFloat = 0
    adversarial: NonNegativeFloat = 0
    # "release" is 1 - D(fake), as in DWT-FFC's code; "paper" is -log D(fake).
    adversarial_form: Literal["release", "paper"] = "release"
    # The timm VGG-16 behind the perceptual loss.
    perceptual_model: str = "vgg16.tv_in1k"

    @model_validator(mode="after")
    def _some_loss(self) -> Self:
        if not (self.network or self.ms_ssim or self.perceptual or self.adversarial):
            raise ValueError("every loss is off")
        return self


class Recipe(Settings):
    network: Literal["uhddip", "turbo", "dwt-ffc"]
    # Fields of that network's config class.
    config: dict[str, Any] = Field(default_factory=dict)
    # Start a timm encoder from its ImageNet weights, which downloads them.
    pretrained_encoder: bool = False
    steps: PositiveInt
    # A time budget. The schedule follows whichever of steps and minutes is running out sooner.
    minutes: PositiveFloat | None = None
    # Crops in one optimiser step, over all processes and all rounds of accumulation.
    batch_size: PositiveInt = 8
    gradient_accumulation: PositiveInt = 1
    precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    # Classes of the network's modules to run through torch.compile.
    compile_blocks: tuple[str, ...] = ()
    # Record the forward and backward pass once, and replay it. It applies on one GPU, without accumulation or fp16.
    cuda_graph: bool = False
    seed: NonNegativeInt = 0
    save_every: PositiveInt = 1000
    # Validating also saves, and both happen at the end.
    validate_every: PositiveInt = 5000
    data: DataSettings = DataSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    losses: LossSettings = LossSettings()

    @field_validator("precision", mode="before")
    @classmethod
    def _bare_no(cls, precision: object) -> object:
        return "no" if precision is False else precision  # as YAML reads it without quotes

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Sections merge key by key; the values inside them are replaced whole."""
    sections = {
        key: base[key] | new
        for key, new in changes.items()
        if isinstance(new, dict) and isinstance(base.get(key), dict)
    }
    return base | changes | sections


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML keeps the last of two equal keys, which would silently drop a whole section of a recipe."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise yaml.YAMLError(f"{twice} is given twice")
        return super().construct_mapping(node, deep)


def _read(name: str, folder: Path, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    path = RECIPES / f"{name}.yaml" if name in recipe_names() else (folder / name).resolve()
    if not path.is_file():
        raise ValueError(f"{name} is neither a file nor one of the recipes: {', '.join(recipe_names())}")
    if path in seen:
        raise ValueError(f"{name}: the recipe is based on itself")
    try:
        fields = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{name}: not valid YAML: {error}") from error
    if not isinstance(fields, dict):
        raise ValueError(f"{name}: a recipe is a YAML mapping of keys to values")
    base = fields.pop("base", None)
    return _merge(_read(str(base), path.parent, (*seen, path)), fields) if base else fields


def load_recipe(name: str, overrides: dict[str, Any] | None = None) -> Recipe:
    """A named recipe or a YAML file, which may start from another with `base`. Overrides may use dotted keys."""
    fields = _read(name, Path())
    for key, value in (overrides or {}).items():
        section, _, inner = key.partition(".")
        fields = _merge(fields, {section: {inner: value} if inner else value})
    try:
        return Recipe.model_validate(fields)
    except ValidationError as error:
        raise ValueError(f"{name}: {'; '.join(map(_describe, error.errors()))}") from error


def _describe(problem: Mapping[str, Any]) -> str:
    cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
    return f"{'.'.join(map(str, problem['loc']))}: {cause}"
