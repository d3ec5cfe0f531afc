"""Installs moteseal from its sdist with the tutorial's commands, where the checkout is unseen."""

import os
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from moteseal.boards.catalog import find_board, require_tools
from support.pages import ROOT, Shell, read_blocks


def needed(requirements, extras=()):
    """The names of the distributions that these requirements pull in."""
    for requirement in map(Requirement, requirements):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement.name
            yield from needed(distribution(requirement.name).requires or [], requirement.extras)


def lend(requirements, venv):
    """Stands in for downloading them. A dependency that is not declared stays missing."""
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    packages.mkdir(parents=True)
    tops = {
        Path(each.locate_file(file.parts[0]))
        for each in map(distribution, set(needed(requirements)))
        for file in each.files
        if file.parts[0] not in ("..", "__pycache__")
    }
    for top in tops:
        (packages / top.name).symlink_to(top)


@pytest.fixture(scope="session")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    build = "import sys, scikit_build_core.build as backend; backend.build_sdist(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, folder], cwd=ROOT, check=True)
    return next(folder.glob("*.tar.gz"))


@pytest.fixture(scope="session")
def clone(sdist):
    """The sdist's tree, with moteseal installed in its .venv."""
    require_tools(find_board("atmega128"))  # or the tutorial would run apt-get
    with tarfile.open(sdist) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(sdist.parent)
    tree = sdist.with_name(sdist.name.removesuffix(".tar.gz"))
    project = tomllib.loads((tree / "pyproject.toml").read_text())
    lend(project["project"]["dependencies"] + project["build-system"]["requires"], tree / ".venv")
    for stray in ("node/build/left.o", "src/moteseal/__pycache__/left.pyc"):
        (tree / stray).parent.mkdir(exist_ok=True)
        (tree / stray).touch()

    # pip reads the second backwards: 0 turns isolation off.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_CACHE_DIR": "1"}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    Shell(sdist.parent, PATH=path, **offline).run(read_blocks("docs/tutorial.md")[:1], tree)
    return tree


@pytest.fixture
def shell(clone, tmp_path):
    """Has the installed command on its path."""
    return Shell(tmp_path, PATH=os.pathsep.join([str(clone / ".venv/bin"), os.environ["PATH"]]))
