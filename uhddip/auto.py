"""`import uhddip.auto` teaches transformers our networks, and the "photo-restoration" pipeline."""

from transformers import AutoConfig, AutoModelForImageToImage
from transformers.pipelines import PIPELINE_REGISTRY

from .inference.pipeline import PhotoRestorationPipeline
from .models.registry import NETWORKS

for network in NETWORKS.values():
    AutoConfig.register(network.config_class.model_type, network.config_class)
    AutoModelForImageToImage.register(network.config_class, network)

PIPELINE_REGISTRY.register_pipeline(
    "photo-restoration", PhotoRestorationPipeline, pt_model=AutoModelForImageToImage, type="image"
)
