"""The CPU time of reading a box of a NetCDF file, beside xarray's.

    python reading.py --bin target/release/hindcause

Both read the box and write it as NetCDF, whole or as means of blocks. A time is user plus system, and the least of
several runs. xarray's is given for the whole process, and for its calls alone, without starting Python and importing.
"""

from __future__ import annotations

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

#: The options of `to_netcdf`. None compresses, but an unlimited dimension in NetCDF-4 means chunks.
FORMATS: dict[str, dict[str, Any]] = {
    "classic": {"format": "NETCDF3_64BIT", "unlimited_dims": ["time"]},
    "NetCDF-4": {},
    "NetCDF-4, unlimited": {"unlimited_dims": ["time"]},
}
#: Cells a degree, and steps.
GRIDS = [(1, 2000), (4, 150)]
#: South, north, west and east.
BOXES = [(-5, 5, 190, 240), (-30, 30, 120, 290)]
PEER = """
import sys, time
import netCDF4, xarray as xr
start = time.process_time()
south, north, west, east, side = map(int, sys.argv[3:])
box = xr.open_dataset(sys.argv[1]).sst.sel(lat=slice(south, north), lon=slice(west, east)).load()
(box.coarsen(lat=side, lon=side, boundary="pad").mean() if side > 1 else box).to_netcdf(sys.argv[2])
print(time.process_time() - start)
"""


def field(cells: int, steps: int) -> xr.Dataset:
    lat, lon = (np.arange(180 * cells) + 0.5) / cells - 90, (np.arange(360 * cells) + 0.5) / cells
    values = 290 + np.random.default_rng(0).standard_normal((steps, len(lat), len(lon)), np.float32)
    coordinates = {"time": pd.date_range("2000", periods=steps), "lat": lat, "lon": lon}
    return xr.Dataset({"sst": (list(coordinates), values)}, coordinates)


def cpu_time(*command: object) -> tuple[float, str]:
    """Also gives what the command printed."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"this failed: {command}")
    return usage.ru_utime + usage.ru_stime, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print("| File | Grid | Box | Block | hindcause | xarray | xarray's calls |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "field.nc"), Path(folder, "box.nc")
        for (cells, steps), (name, options) in itertools.product(GRIDS, FORMATS.items()):
            field(cells, steps).to_netcdf(path, **options)
            for box, side in itertools.product(BOXES, [1, 10]):
                lat, lon = "{}:{}".format(*box[:2]), "{}:{}".format(*box[2:])
                words = ["--lat", lat, "--lon", lon, "--coarsen", side, "--out", out, "--overwrite", "--quiet"]
                ours = min(cpu_time(args.bin, "prepare", path, *words)[0] for _ in range(args.runs))
                peers = [cpu_time(sys.executable, "-c", PEER, path, out, *box, side) for _ in range(args.runs)]
                times = [ours, min(whole for whole, _ in peers), min(float(calls) for _, calls in peers)]
                row = [name, f"{1 / cells}°", f"{lat}, {lon}", side, *(f"{time:.2f} s" for time in times)]
                print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
