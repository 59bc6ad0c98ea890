"""Kills a fit at random moments while it replaces earlier results, and checks what is left and what --resume makes of it.

    python3 tests/kill.py target/release/hindcause [--small-disk FOLDER]

It depends on timing, so CI has tests/product/crashes.rs instead. FOLDER is on a file system of a few MB, which gets filled.
"""

import argparse
import collections
import contextlib
import json
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

Files = dict[str, bytes]
KILLS = 50


def files(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def is_staging(folder: Path) -> bool:
    return any(folder.glob(".hindcause-*/*"))


class Trial:
    def __init__(self, program: Path, work: Path) -> None:
        self.work = work
        world = ["--observed", "6", "--steps", "400", "--latents", "0", "--quiet"]
        subprocess.run([program, "simulate", "--out", work / "world", *world], check=True)
        self.fit = [str(program), "cadre", str(work / "world/data.csv"), "--latents", "0", "--bootstrap", "8"]
        self.start(work / "earlier", "--drop", "x0").wait()
        began = time.monotonic()
        self.start(work / "unbroken").wait()
        self.seconds = time.monotonic() - began
        self.earlier, self.unbroken = files(work / "earlier"), files(work / "unbroken")

    def start(self, out: Path, *words: str) -> subprocess.Popen[bytes]:
        command = [*self.fit, "--quiet", "--overwrite", "--resume", "--out", str(out), *words]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def state(self, out: Path) -> str:
        """Each file is whole, and the summary says whether they belong together."""
        left = files(out)
        left.pop("checkpoint.bin", None)
        if json.loads(left["summary.json"])["complete"]:
            assert left in (self.earlier, self.unbroken)
            return "earlier results" if left == self.earlier else "new results"
        del left["summary.json"]
        assert all(data in (self.earlier.get(name), self.unbroken.get(name)) for name, data in left.items())
        return "marked incomplete"

    def finish(self, out: Path) -> None:
        assert self.start(out).wait() == 0
        assert files(out) == self.unbroken and not any(out.glob(".*"))
        shutil.rmtree(out)

    def kill(self, number: int) -> str:
        """In turn at any moment, while files are written, while they are renamed, and after Ctrl-C has left a checkpoint."""
        out, chance, kind = shutil.copytree(self.work / "earlier", self.work / "out"), random.Random(number), number % 4
        if kind == 3:
            run = self.start(out)
            time.sleep(chance.uniform(0.1, 0.5) * self.seconds)
            run.send_signal(signal.SIGINT)
            run.wait()
        summary = (out / "summary.json").stat().st_ino
        run = self.start(out)
        while run.poll() is None and kind == 1 and not is_staging(out):
            time.sleep(0.001)
        while run.poll() is None and kind == 2 and (out / "summary.json").stat().st_ino == summary:
            pass
        time.sleep(chance.random() * [self.seconds, 0.02, 0, self.seconds / 3][kind])
        run.kill()
        notes = {"too late": run.wait() == 0, "leftovers": any(out.glob(".*")), "checkpoint": any(out.glob("*.bin"))}
        outcome = ", ".join([self.state(out), *(note for note, holds in notes.items() if holds)])
        self.finish(out)
        return outcome

    def fill(self, disk: Path, share: float) -> str:
        """Leaves room for this share of the new results."""
        out, filler = shutil.copytree(self.work / "earlier", disk / "out"), disk / "filler"
        with contextlib.suppress(OSError):
            filler.write_bytes(bytes(shutil.disk_usage(disk).free - int(share * sum(map(len, self.unbroken.values())))))
        status = self.start(out).wait()
        filler.unlink()
        assert status == 1 and files(out) == self.earlier and not any(out.glob(".*"))
        self.finish(out)
        return "full disk: earlier results"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--small-disk", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        trial = Trial(arguments.program.resolve(), Path(work))
        outcomes = [trial.kill(number) for number in range(KILLS)]
        if arguments.small_disk:
            outcomes += [trial.fill(arguments.small_disk, tenths / 10) for tenths in range(10)]
    for outcome, count in collections.Counter(outcomes).most_common():
        print(count, outcome)


if __name__ == "__main__":
    main()
