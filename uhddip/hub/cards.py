"""Cards for checkpoints, data sets and the Space."""

import html
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

SPACE_PYTHON = "3.12.12"
HOW_IT_WAS_MADE = {
    "paper-snow": "snow by the UHDDIP paper's recipe for UHD-Snow",
    "paper-rain": "rain by the UHDDIP paper's recipe for UHD-Rain",
    "haze": "even and patchy haze (under the latter, a bright `gt` is first darkened)",
    "lowlight": "underexposure and sensor noise (each `gt` is first brought toward a common exposure)",
}


def plain(text: str) -> str:
    """A user's text, made safe to put in Markdown."""
    return html.escape(re.sub(r"([\\`*_\[\]()#|!~])", r"\\\1", " ".join(text.split())), quote=False)


def _card(metadata: dict[str, Any], title: str, introduction: str, sections: Mapping[str, str]) -> str:
    body = "".join(f"\n## {heading}\n\n{text.strip()}\n" for heading, text in sections.items())
    front_matter = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
    return f"---\n{front_matter}---\n\n# {plain(title)}\n\n{introduction.strip()}\n{body}"


def model_card(
    folder: Path, name: str, introduction: str = "", sections: Mapping[str, str] = {}, license: str | None = None
) -> str:
    """What a checkpoint's own files say about it, then `sections`."""
    metadata = {
        "library_name": "transformers",
        "pipeline_tag": "image-to-image",
        "tags": ["image-restoration", "uhddip"],
    }
    parts = {
        "Use": "With the `uhddip` package, by this checkpoint's name, folder or Hub id:\n\n"
        f"```python\nfrom uhddip import Restorer\n\n"
        f'Restorer.from_pretrained({json.dumps(name)}).restore_file("in.jpg", "out.jpg")\n```'
    }
    if (folder / "training.json").exists():
        runs = json.loads((folder / "training.json").read_bytes())
        rows = [
            f"| {run['steps']:,} | {run['device']} x {run['processes']} | {run['core_minutes']:.0f} |" for run in runs
        ]
        parts["Training"] = "\n".join(
            ["Each run starts from the one above it; `training.json` has their recipes.\n"] * (len(runs) > 1)
            + ["| steps | processes | CPU core-minutes |", "|---:|---|---:|", *rows]
        )
    introduction = introduction or "A checkpoint for restoring photos."
    return _card(({"license": license} if license else {}) | metadata, name, introduction, parts | dict(sections))


def synthesis_card(name: str, record: Mapping[str, Any]) -> str:
    introduction = (
        f"Clean photos at {record['width']}x{record['height']}, given {HOW_IT_WAS_MADE[record['degradation']]}, "
        f"made by `uhddip synth` with seed {record['seed']}. These are not the paper's pictures, so scores on them "
        "do not compare with its tables."
    )
    rows = [f"| {split} | {record[split]} | {len(photos)} |" for split, photos in record["photos"].items()]
    sections = {
        "Splits": "\n".join(["| split | pairs | photos |", "|---|---:|---:|", *rows])
        + "\n\nNo photo or mask is in both. Each split has `input` and `gt`, and for snow and rain the opacity "
        "maps in `masks`; five training pairs in a row share a mask. "
        "`synth.json` lists the photos, whose own licences apply."
        + (" Photos smaller than the pairs were enlarged." if record["enlarge"] else "")
    }
    return _card({"task_categories": ["image-to-image"]}, name, introduction, sections)


def shards_card(name: str, shards: list[str]) -> str:
    """It lists the shards, so that any left on the Hub from a larger earlier version are not streamed."""
    metadata = {
        "task_categories": ["image-to-image"],
        "tags": ["webdataset", "image-restoration"],
        "configs": [{"config_name": "default", "data_files": [{"split": "train", "path": shards}]}],
    }
    introduction = (
        "WebDataset shards made by `uhddip pack`. Each sample has a clean `gt` picture and its `name`, and may "
        "have a degraded `input` and a `normal` map. To train on them, give this data set's id "
        "to `train_accelerate.py --data`."
    )
    return _card(metadata, name, introduction, {})


def space_card(gradio_version: str) -> str:
    metadata = {
        "title": "UHDDIP",
        "emoji": "\N{SNOWFLAKE}",
        "sdk": "gradio",
        "sdk_version": gradio_version,
        "python_version": SPACE_PYTHON,
        "app_file": "app.py",
        "license": "apache-2.0",
        "short_description": "Remove snow, rain, haze and darkness from large photos",
    }
    return _card(
        metadata, "UHDDIP", "Removes snow, rain, haze and darkness from large photos, and changes nothing else.", {}
    )
