"""Runs a page's `sh` blocks in Bash. A `text` block shows lines that the block before it prints."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]

# A reader sees that a server is up before typing on. If it fails instead, as when its port is
# taken, the run ends before anything is sent there.
PRELUDE = """
set -e
addresses() { grep -cE '^(coap://|http://|/dev/)' "$TRANSCRIPT" || true; }
await_server() { until [ "$(addresses)" -gt "$known" ]; do kill -0 $!; sleep 0.1; done; }
await_line() {
    for _ in $(seq 100); do
        tail -n +$((start + 1)) "$TRANSCRIPT" | grep -qxP "$1" && return
        sleep 0.1
    done
    echo "no line matches $1" && false
}
"""


@dataclass(frozen=True)
class Block:
    commands: str
    shown: str = ""

    def script(self):
        servers = r"(?m)^(?:.*\|\n)*.* &$"
        lines = [
            'start=$(wc -l < "$TRANSCRIPT")',
            re.sub(servers, r"known=$(addresses)\n\g<0>\nawait_server", self.commands),
        ]
        for line in self.shown.splitlines():
            pattern = ".*".join(map(re.escape, line.split("…"))).replace("'", r"\x27")
            lines.append(f"await_line '{pattern}'")
        return "\n".join(lines)


def read_blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(r"(?m)^```sh\n((?:.*\n)*?)```\n(?:\n```text\n((?:.*\n)*?)```\n)?", text)
    return [Block(*block) for block in found]


class Shell:
    """Has a home folder of its own, and none of the user's settings for moteseal."""

    def __init__(self, scratch, **variables):
        self.home = scratch / "home"
        self.home.mkdir()
        self._script, self._transcript = scratch / "script.sh", scratch / "transcript.txt"
        ours = ("MOTESEAL_", "XDG_", "PYTHON")
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
            "HOME": str(self.home),
            "TMPDIR": str(scratch),
            "TRANSCRIPT": str(self._transcript),
            "MOTESEAL_CACHE": os.environ["MOTESEAL_CACHE"],
            "MOTESEAL_KEY_PASSPHRASE": "in place of the prompt",
            **variables,
        }

    def run(self, blocks, folder=None):
        self._script.write_text("\n".join([PRELUDE, *(block.script() for block in blocks)]))
        self._transcript.write_text("")
        with self._transcript.open("a") as output:
            bash = subprocess.Popen(
                ["bash", self._script],
                cwd=folder or self.home,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            bash.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(bash.pid, signal.SIGKILL)
            print(transcript := self._transcript.read_text(errors="replace"))
        assert bash.returncode == 0, transcript.splitlines()[-3:]
        return transcript
