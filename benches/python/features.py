"""The time and memory of each command, on simulated data of odd shapes from the smallest to the largest.

python features.py --bin target/release/hindcause [GROUP...]    # cadre, rows, threads, reuse, tables, forecast
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from pathlib import Path

from measure import measured

# A word such as 200x3 stands for a simulated table of so many rows and variables. FIT is the group's first result.
GROUPS = {
    "cadre": [f"cadre {shape}" for shape in ("200x3", "997x7", "3001x13", "5003x37", "4001x333", "2503x2000")],
    "rows": [f"cadre {rows}x20" for rows in (10_000, 100_000, 1_000_000)],
    "threads": [
        f"{case} --threads {threads}"
        for case in ("cadre 10000x200", "cadre 100000x20", "backtest 20011x23 --horizon 31")
        for threads in (1, 2)
    ],
    "reuse": ["cadre 5003x37", "apply FIT 5003x37", "apply FIT 200003x37", "cadre 3001x13 --bootstrap 21"],
    "tables": [
        "prepare 200003x37 --detrend",
        *(f"slcd {shape}" for shape in ("200x3", "200003x37", "4001x333", "2503x2000")),
    ],
    "forecast": [
        "forecast 20011x23 --horizon 31",
        "forecast 20011x23 --model FIT",
        "forecast 200x3 --horizon 5",
        "forecast 997x7 --horizon 13",
        "forecast 4001x333 --horizon 7",
        "forecast 1000000x20 --horizon 7",
    ],
}


def table(program: str, folder: Path, shape: str, seed: str) -> Path:
    if not (folder / shape).exists():
        rows, variables = shape.split("x")
        world = ["--steps", rows, "--observed", variables, "--latents", str(min(3, int(variables) // 3))]
        subprocess.run([program, "simulate", *world, "--seed", seed, "--quiet", "--out", folder / shape], check=True)
    return folder / shape / "data.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*")
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for group in args.groups or GROUPS:
            for number, case in enumerate(GROUPS[group]):
                command, *words = case.split()
                paths = {word: table(args.bin, folder, word, args.seed) for word in words if "x" in word}
                paths["FIT"] = folder / f"{group}0"
                out = folder / f"{group}{number}{'.csv' if command == 'prepare' else ''}"
                cost = measured(
                    [args.bin, command, *(paths.get(word, word) for word in words), "--quiet", "--out", out]
                )
                print(f"{case:<48}{cost}", flush=True)


if __name__ == "__main__":
    main()
