"""Every command in the README and the docs, as written, at the smoke budget."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from shufflenode.cli.main import dispatch
from tests.helpers import ROOT, write_digits, write_files, write_patterns, write_photos

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TRAINING = ("train", "table", "compare", "sweep", "figure2")
SMOKE = ["budget=smoke", "budget.train_images=16", "budget.eval_images=16", "logger=none"]
# These need a cluster or a download. Their settings are composed and checked, and nothing is trained.
ONLY_SHOWN = re.compile("submitit_slurm|num_nodes|pretrained=true")


def blocks(page):
    return re.findall(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def arguments_of(line):
    """Give the `shufflenode` arguments that a line of shell comes to, if any."""
    words = shlex.split(line, comments=True)
    if words[:1] == ["make"] and not {"demo", "test", "lint", "bench", "tensorboard"} & set(words):
        make = ["make", "-sn", "-o", ".venv/demo", *words[1:]]
        words = shlex.split(subprocess.check_output(make, cwd=ROOT, text=True, env={"PATH": "/usr/bin:/bin"}))
    starts = [place for place, word in enumerate(words) if Path(word).name == "shufflenode"]
    words = words[starts[0] + 1 :] if starts else []
    return [
        str(found)
        for word in words[: [*words, ">"].index(">")]
        for found in ("/" in word and "*" in word and "=" not in word and sorted(Path().glob(word))) or [word]
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page(project, page, capfd):
    for name, classes in (("cifar10", 10), ("cifar100", 100)):
        write_digits(project / f"data/{name}.npz", shape=(32, 32, 3), classes=classes)
    write_digits(project / "data/fashion_mnist.npz")
    for split in ("train", "val"):
        write_patterns(project / "data/imagenette2-320" / split, 2, "0123456789")
    write_photos(project / "photos"), write_photos(project / "new_photos", 3, prefix="new")
    ran = 0
    for name, language, text in blocks(page):
        if name:
            write_files(project, **{name.replace("/", "__").replace(".", "_"): text})
        for line in text.replace("\\\n", " ").splitlines() if language == "sh" else ():
            if arguments := arguments_of(line):
                if ONLY_SHOWN.search(line):
                    arguments = [
                        "train",
                        *(a for a in arguments[1:] if "=" in a and not a.startswith("seeds")),
                        "--cfg",
                        "all",
                    ]
                elif arguments[0] in TRAINING:
                    arguments += [
                        *SMOKE,
                        *["seeds=1"] * (arguments[0] in ("table", "compare")),
                        *["seed=0"] * (arguments[0] == "sweep"),
                    ]
                capfd.readouterr()
                dispatch(arguments)
                assert capfd.readouterr().out, line
                ran += 1
    assert ran >= len(re.findall(r"(?m)^shufflenode (?!layer)", "".join(text for _, _, text in blocks(page))))
