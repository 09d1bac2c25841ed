"""Score every checkpoint, then write docs/results.md, its pictures and the cards: python -m benchmarks.results DATA

Scores are kept in docs/results.json with a hash of the weights, so only changed checkpoints run again, unless --fresh.
"""

import argparse
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pyvips
import yaml

from uhddip import Restorer
from uhddip.evaluation.report import METRICS
from uhddip.hub.cards import model_card
from uhddip.hub.checkpoints import CHECKPOINTS, HUB_CARDS, TASKS
from uhddip.photos.photo import to_float
from uhddip.photos.reading import read_photo

from .measuring import EXAMPLES, ROOT, table
from .scored_sets import HARM, TEST_SETS, TestSet

DOCS = ROOT / "docs"
SCORES = DOCS / "results.json"
NOTES = yaml.safe_load(Path(__file__).with_name("notes.yaml").read_bytes())
UNPROCESSED = "unprocessed"


def score(restore: Callable[[np.ndarray], np.ndarray], test_set: TestSet, data: Path) -> list[float]:
    pictures = ((to_float(restore(degraded)), to_float(clean)) for degraded, clean in test_set.pairs(data))
    rows = [[METRICS[metric](*pair) for metric in test_set.metrics] for pair in pictures]
    return [round(fmean(column), 4) for column in zip(*rows, strict=True)]


def update_scores(data: Path, names: list[str], fresh: bool) -> dict[str, Any]:
    scores = json.loads(SCORES.read_text()) if SCORES.exists() and not fresh else {}
    for name in names:
        files = b"".join((HUB_CARDS / name / file).read_bytes() for file in ("config.json", "model.safetensors"))
        digest, test_sets = hashlib.sha256(files).hexdigest(), TEST_SETS[CHECKPOINTS[name]]
        unprocessed = scores.setdefault(UNPROCESSED, {})
        for test_set in test_sets:
            if test_set is not HARM and test_set.title not in unprocessed:
                unprocessed[test_set.title] = score(np.asarray, test_set, data)
        if scores.get(name, {}).get("sha256") != digest:
            restorer = Restorer.from_pretrained(HUB_CARDS / name)
            scores[name] = {"sha256": digest} | {
                test_set.title: score(restorer, test_set, data) for test_set in test_sets
            }
            SCORES.write_text(json.dumps(scores, indent=1) + "\n")
        print(name, scores[name], flush=True)
    return scores


def score_table(task: str, names: list[str], scores: dict[str, Any], with_peers: bool) -> str:
    def cell(values: list[float] | None) -> str:
        return " / ".join(f"{value:.{digits}f}" for value, digits in zip(values or (), (2, 3), strict=False))

    test_sets = TEST_SETS[task]
    rows = [
        [name, *(cell(scores[name].get(test_set.title)) for test_set in test_sets)] for name in (UNPROCESSED, *names)
    ]
    for peer in dict.fromkeys(peer for test_set in test_sets for peer in test_set.peers if with_peers):
        rows.append([f"*{peer}*", *(cell([s.peers[peer]] if peer in s.peers else None) for s in test_sets)])
    return table(["", *(test_set.title for test_set in test_sets)], rows)


def draw_pictures() -> None:
    """From the app's examples, whose licences allow it: each task's photo and a crop, and the README's strip."""

    def join(pictures: list[pyvips.Image], across: int) -> pyvips.Image:
        return pyvips.Image.arrayjoin(pictures, across=across, shim=6, background=255)

    (DOCS / "images").mkdir(exist_ok=True)
    befores, afters = [], []
    for task, names in TASKS.items():
        before = read_photo(EXAMPLES / f"{task}.jpg").pixels
        versions = [before, *(Restorer.from_pretrained(HUB_CARDS / name)(before) for name in names)]
        pictures = [pyvips.Image.new_from_array(version) for version in versions]
        wholes = [picture.resize(1 / 3) for picture in pictures]
        crops = [picture.crop(448, 280, wholes[0].width, wholes[0].height) for picture in pictures]
        join(wholes + crops, len(pictures)).jpegsave(str(DOCS / f"images/{task}.jpg"), Q=88)
        befores.append(wholes[0])
        afters.append(wholes[1])
    join(befores + afters, len(TASKS)).jpegsave(str(DOCS / "images/before-and-after.jpg"), Q=85)


def write_pages(scores: dict[str, Any]) -> None:
    parts = [f"# Results\n\n{NOTES['page']}\n{NOTES['protocol']}"]
    for task, names in TASKS.items():
        links = ", ".join(f"[`{name}`](../hub_cards/{name}/README.md)" for name in names)
        caption = f"Left to right: the input, {links}."
        figures = score_table(task, list(names), scores, with_peers=True)
        parts.append(f"## `{task}`\n\n{figures}\n![{task}](images/{task}.jpg)\n\n{caption}\n")
        for name in names:
            notes = NOTES["checkpoints"][name]
            sections = {
                "Data": notes["data"],
                "Scores": f"{score_table(task, [name], scores, with_peers=False)}\n{NOTES['protocol']}",
                "Where it fails": notes["fails"],
            }
            card = model_card(
                HUB_CARDS / name, name, f"{notes['about']}\n\n{NOTES['not_the_papers']}", sections, notes["license"]
            )
            (HUB_CARDS / name / "README.md").write_text(card, "utf-8")
    (DOCS / "results.md").write_text("\n".join([*parts, NOTES["closing"]]), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of test sets that docs/results.md describes")
    parser.add_argument("--only", nargs="+", choices=CHECKPOINTS, help="score these, and write no pages")
    parser.add_argument("--fresh", action="store_true", help="score everything again, as after a change to the code")
    arguments = parser.parse_args()
    scores = update_scores(arguments.data, arguments.only or list(CHECKPOINTS), arguments.fresh)
    if not arguments.only:
        draw_pictures()
        write_pages(scores)


if __name__ == "__main__":
    main()
