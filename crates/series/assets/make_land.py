"""Writes land.bin from land-50m.json of the npm package world-atlas. See README.md beside this file."""

import json
import sys
from itertools import accumulate, pairwise
from pathlib import Path

Point = tuple[int, int]
PER_DEGREE = 100
TURN, POLE = 360 * PER_DEGREE, 90 * PER_DEGREE


def read_rings(path: Path) -> list[list[Point]]:
    """Every outline and hole of a TopoJSON file, as longitudes and latitudes in hundredths of a degree."""
    topology = json.loads(path.read_text())
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]

    def arc(number: int) -> list[Point]:
        deltas = topology["arcs"][max(number, ~number)]
        lon, lat = (
            [round(PER_DEGREE * (step * scale[axis] + shift[axis])) for step in accumulate(d[axis] for d in deltas)]
            for axis in (0, 1)
        )
        return list(zip(lon, lat))[:: 1 if number >= 0 else -1]

    polygons = topology["objects"]["land"]["geometries"][0]["arcs"]
    return [[point for number in ring for point in arc(number)] for polygon in polygons for ring in polygon]


def flatten(ring: list[Point]) -> list[Point]:
    """A ring on the sphere as one in the plane: it runs on past the date line, and Antarctica closes at the pole."""
    flat = ring[:1]
    for lon, lat in ring[1:]:
        point = (lon + TURN * round((flat[-1][0] - lon) / TURN), lat)
        if point != flat[-1]:
            flat.append(point)
    if flat[0] != flat[-1]:
        flat += [(flat[-1][0], -POLE), (flat[0][0], -POLE), flat[0]]
    turns = (min(lon for lon, _ in flat) + TURN // 2) // TURN
    return [(lon - TURN * turns, lat) for lon, lat in flat[:-1]]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def encode(rings: list[list[Point]]) -> bytes:
    """The postcard encoding of Vec<Vec<[i32; 2]>>, with each point as the step from the one before."""
    parts = [varint(len(rings))]
    for ring in rings:
        steps = [b[axis] - a[axis] for a, b in pairwise([(0, 0), *ring]) for axis in (0, 1)]
        parts += [varint(len(ring)), *(varint(2 * step if step >= 0 else -2 * step - 1) for step in steps)]
    return b"".join(parts)


def main() -> None:
    rings = [flatten(ring) for ring in read_rings(Path(sys.argv[1]))]
    with_area = [ring for ring in rings if len(ring) > 2 and any(lat > -POLE for _, lat in ring)]
    Path(__file__).with_name("land.bin").write_bytes(encode(with_area))


if __name__ == "__main__":
    main()
