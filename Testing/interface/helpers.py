"""What people do to files, and ways to read the results."""

import csv
import json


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
