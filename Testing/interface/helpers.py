"""What people do to files, and ways to read the results."""

import csv
import json

import LandmarkFernsLib as lf
from LandmarkFernsLib.files.images import write_image


def write_cases(folder, cases, points=True):
    for case in cases:
        write_image(folder / f"{case.name}.nrrd", case.image)
        if points:
            lf.write_points(folder / f"{case.name}.mrk.json", case.landmarks)
    return folder


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def drag(path, number=0, by=(3.0, 0.0, 0.0)):
    """Move a point as plain Slicer would: nothing but its position changes."""
    document = json.loads(path.read_bytes())
    point = document["markups"][0]["controlPoints"][number]
    point["position"] = [a + b for a, b in zip(point["position"], by, strict=True)]
    path.write_text(json.dumps(document))
    return point["position"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
