"""Score PCMCI+ on the cases of trust.py's suites `nulls` and `series`, as those score hindcause.

    python pcmci.py [CASE...] [--seed 100]

It needs tigramite. PCMCI+ gets partial correlation tests at the 1% level, lags up to 3, and text columns as indicators.
"""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd
import systems
from accept import f1
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

DRAWS = 5


def arrows(table: pd.DataFrame, options: list[str]) -> systems.Pairs:
    table = table.drop(columns="time", errors="ignore")
    members = table.pop(options[1]).to_numpy() if "--series" in options else np.zeros(len(table))
    numbers = pd.get_dummies(table, prefix_sep="=", drop_first=True).astype(float)
    parts = {k: part.to_numpy() for k, (_, part) in enumerate(numbers.groupby(members))}
    data = DataFrame(parts, analysis_mode="multiple") if len(parts) > 1 else DataFrame(parts[0])
    search = PCMCI(data, ParCorr())
    graph = search.run_pcmciplus(tau_max=0 if "--independent-rows" in options else 3, pc_alpha=0.01)["graph"]
    names = [name.partition("=")[0] for name in numbers]
    return {(names[i], names[j]) for i, j, _ in np.argwhere(graph == "-->") if names[i] != names[j]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for suite, cases in [("nulls", systems.NULLS), ("series", systems.LINKED)]:
        for name in [name for name in cases if name in (args.cases or cases)]:
            drawn = [cases[name](np.random.default_rng(args.seed + k)) for k in range(DRAWS)]
            results = [(arrows(table, systems.OPTIONS.get(name, [])), truth) for table, truth in drawn]
            false, score = np.mean([(len(found - truth), f1(found, truth)) for found, truth in results], axis=0)
            print(f"{suite} {name}: {false:.1f} false arrows, F1 {score:.2f}", flush=True)
