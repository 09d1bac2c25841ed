import subprocess
import sys

import numpy as np
import pytest

from uhddip import Restorer

from .support import assert_refused, kill_when, load, on_two_processes, picture, save


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def restore(uhddip, checkpoint):
    return lambda *arguments: uhddip("restore", "--model", checkpoint, *arguments)


def test_one_file_gives_what_python_gives(restore, checkpoint, tmp_path):
    result = restore(save(picture(), tmp_path / "in.png"), "-o", tmp_path / "new/out.png", "--strength", 0.5)
    assert result.returncode == 0
    assert np.array_equal(load(tmp_path / "new/out.png"), Restorer.from_pretrained(checkpoint)(picture(), 0.5))


def test_nothing_is_overwritten_unless_asked(restore, tmp_path):
    photo = save(picture(), tmp_path / "in.png")
    assert_refused(restore(photo, "-o", photo), "already exists")
    assert_refused(restore(tmp_path, "-o", tmp_path, "--overwrite"), "replace the originals")
    assert np.array_equal(load(photo), picture())
    assert restore(photo, "-o", photo, "--overwrite").returncode == 0
    assert not np.array_equal(load(photo), picture())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.png --task snow -o out.png", "absent.png"),
        ("text.png --task snow -o out.png", "not a photo"),
        ("in.png --task fog -o out.png", "fog"),
        ("in.png -o out.png", "--task"),
        ("in.png --model nonsense -o out.png", "nonsense"),
        ("in.png --task snow --model turbo-rain -o out.png", "is for rain"),
        ("in.png --task snow -o out.txt", "cannot write"),
        ("in.png --task snow -o out.png --format jpg", "disagrees"),
        ("in.png --task snow -o out.png --strength 2", "--strength"),
        ("in.png --task snow -o out.png --device abacus", "abacus"),
        ("in.png --task snow -o out.png --set depht=2", "depht"),
        ("in.png --task snow -o out.png --normal-map in.png", "takes none"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(uhddip, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    save(picture(), tmp_path / "in.png")
    (tmp_path / "text.png").write_text("not a picture")
    assert_refused(uhddip("restore", *arguments.split()), cause)
    assert tree(tmp_path) == ["in.png", "text.png"]


def test_a_tree_keeps_its_names_and_a_rerun_skips(restore, tmp_path):
    for name in ("a.JPG", "trip/b.png", "trip/día 2/c.webp", ".thumbnails/a.png"):
        save(picture(), tmp_path / name)
    (tmp_path / "notes.txt").write_text("not a photo, and not a failure")
    (tmp_path / "trip/broken.jpg").write_bytes(b"\xff\xd8\xff")
    first, second = (restore(tmp_path, "-o", tmp_path / "out") for _ in range(2))
    assert tree(tmp_path / "out") == ["a.JPG", "trip/b.png", "trip/día 2/c.webp"]
    assert_refused(first, "broken.jpg")
    assert "3 done, 0 skipped, 1 failed" in first.stdout
    assert "0 done, 3 skipped (already finished" in second.stdout


def test_two_inputs_never_share_a_result(restore, tmp_path):
    for name in ("x/a.jpg", "x/a.png", "y/a.png"):
        save(picture(), tmp_path / name)
    assert restore(tmp_path / "x", tmp_path / "y", "-o", tmp_path / "out", "--format", "png").returncode == 0
    assert tree(tmp_path / "out") == ["x/a.jpg.png", "x/a.png.png", "y/a.png"]
    assert_refused(restore(tmp_path / "x/a.png", tmp_path / "y/a.png", "-o", tmp_path / "flat"), "same result name")


def test_a_new_namesake_is_not_taken_for_finished(restore, tmp_path):
    save(picture(), tmp_path / "in/a.jpg")
    restore(tmp_path / "in", "-o", tmp_path / "out", "--format", "png")
    save(picture(seed=1), tmp_path / "in/a.png")
    assert "0 skipped" in restore(tmp_path / "in", "-o", tmp_path / "out", "--format", "png").stdout


def test_linked_folders_are_followed_but_not_in_circles(restore, tmp_path):
    save(picture(), tmp_path / "in/a.png")
    (tmp_path / "in/more").symlink_to(save(picture(), tmp_path / "elsewhere/b.png").parent)
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "in")
    restore(tmp_path / "in", "-o", tmp_path / "out")
    assert tree(tmp_path / "out") == ["a.png", "more/b.png"]


def test_a_thousand_photos_killed_midway(restore, checkpoint, tmp_path):
    photos, results = tmp_path / "photos", tmp_path / "results"
    content = save(picture(), photos / "0.png").read_bytes()
    for number in range(1000):
        (photos / f"{number}.png").write_bytes(content[:200] if number % 200 == 7 else content)
    command = [sys.executable, "-m", "uhddip", "restore", photos, "--model", checkpoint, "-o", results]
    kill_when(command, lambda: (results / "300.png").exists() and any(results.glob(".partial*")))
    finished = restore(photos, "-o", results)
    assert sorted(line.split("/")[-1].split(":")[0] for line in finished.stderr.splitlines()) == [
        f"{n}.png" for n in (207, 407, 607, 7, 807)
    ]
    assert len(tree(results)) == 995
    assert len({(results / name).read_bytes() for name in tree(results)}) == 1


def test_processes_share_a_folder(checkpoint, tmp_path):
    for number in range(5):
        save(picture(seed=number), tmp_path / f"in/{number}.png")
    result = on_two_processes("-m", "uhddip", "restore", tmp_path / "in", "--model", checkpoint, "-o", tmp_path / "out")
    assert (result.returncode, result.stdout) == (0, "5 done, 0 skipped, 0 failed\n"), result.stderr
    assert tree(tmp_path / "out") == tree(tmp_path / "in")


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "uhddip", "--help"], capture_output=True, text=True
    )
    assert "restore" in result.stdout
    assert not {"torch", "numpy", "pyvips"} & set(result.stderr.split())
