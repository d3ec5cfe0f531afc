"""Compiles a source once for each text that the preprocessor makes of it.

That text holds all that the headers and macros contribute, so an object is shared by every
checkout and every set of -D flags that lead to it.
"""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from moteseal.boards.cache import cached, fingerprint, hash_of, run_tool, tool_version

_FOR_THE_PREPROCESSOR = re.compile(r"-[DUI].")
_NAMES_A_FILE = ("-I", "-i", "--include", "-Wp,")  # -i is for -include, -isystem and their kin


class Compiler:
    """For one build. `trees` are folders whose sources include no header of ours from outside."""

    def __init__(self, program: str, flags: Sequence[str], trees: Sequence[Path]) -> None:
        self._program, self._flags, self._trees = program, flags, trees
        self.code_flags = [flag for flag in flags if not _FOR_THE_PREPROCESSOR.match(flag)]
        self._objects: dict[Path, Path] = {}
        self._reads_elsewhere = any(
            flag.startswith(_NAMES_A_FILE) and not self._in_trees(Path(flag.removeprefix("-I")))
            for flag in flags
        )
        # With the times, an edit during this build cannot be taken for the text before it.
        sources = fingerprint(*trees, with_times=True)
        self._state = hash_of([tool_version(program), program, flags, sources])

    def objects(self, sources: Sequence[Path]) -> list[Path]:
        new = [source for source in sources if source not in self._objects]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self._objects.update(zip(new, pool.map(self._recall, new), strict=True))
        return [self._objects[source] for source in sources]

    def _in_trees(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._trees))

    def _recall(self, source: Path) -> Path:
        """Spares even the preprocessor, as long as nothing in the trees changes."""
        if self._reads_elsewhere or not self._in_trees(source):
            return self._compile(source)
        note = cached(
            [self._state, source], lambda draft: (draft / "o").symlink_to(self._compile(source))
        )
        return (note / "o").readlink() if (note / "o").exists() else self._compile(source)

    def _preprocess(self, source: Path) -> str:
        if source.suffix == ".s":  # plain assembly, for which -E prints nothing
            return source.read_text(errors="surrogateescape")
        text = run_tool([self._program, *self._flags, "-E", source])
        for folder in (*(tree.parent for tree in self._trees), source.parent):
            text = re.sub(rf'(?m)^(# \d+ "){re.escape(str(folder))}/', r"\1", text)
        return text

    def _compile(self, source: Path) -> Path:
        text = self._preprocess(source)
        name = source.with_suffix(".i" if source.suffix == ".c" else ".s").name
        command = [self._program, *self.code_flags, "-c"]

        def make(draft: Path) -> None:
            (draft / name).write_text(text, errors="surrogateescape")
            run_tool([*command, draft / name, "-o", draft / f"{source.stem}.o"])
            (draft / name).unlink()

        return cached([tool_version(self._program), command, name, text], make) / f"{source.stem}.o"
