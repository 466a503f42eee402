"""Pairing the points of different files: by label, or else by number or order."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point
from ..core.template import Template

_AUTOMATIC = re.compile(r"(?:.*-)?(\d{1,9})(?:\.0+)?")
_SHOWN = 6
_FEW_FILES = 5


@dataclass(frozen=True)
class Arranged:
    """A file's points in a template's order.

    Attributes:
        notes: What the user may want to know.
        problems: Why some of the file's points were left out.
    """

    landmarks: Landmarks
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


@lru_cache(maxsize=4096)  # Every file of a study has the same labels.
def label_key(label: str) -> str:
    """A label without regard to letter case, stray spaces or how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more


def _numbers(labels: Sequence[str]) -> list[int] | None:
    """The numbers of points that have no real names, such as "7", "case3-7" or "". Else None."""
    keys = [label_key(label) for label in labels]
    if not any(keys):
        return list(range(1, len(keys) + 1))
    matches = [_AUTOMATIC.fullmatch(key) for key in keys]
    numbers = [int(match[1]) for match in matches if match]
    # "L-1" beside "R-1" are names, while "F-1" twice is a mistake.
    return numbers if all(matches) and len(set(numbers)) == len(set(keys)) else None


def common_template(files: Sequence[Landmarks]) -> Template:
    """The landmarks that the files agree on, in the order of the first typical file."""
    files = [file for file in files if len(file)]
    if not files:
        raise InputError("the point files hold no landmarks")
    named = [file for file in files if _numbers(file.labels) is None]
    if named:
        return _template_of(named)
    usual = _commonest([len(file) for file in files])
    spelled = {tuple(sorted(map(label_key, f.labels))) for f in files if len(f) == usual}
    if len(spelled) == 1 and all(spelled.pop()):
        first = next(file for file in files if len(file) == usual)
        if all(set(file.labels) & set(first.labels) for file in files):
            return _template_of(files)
    return _template_of([_renumbered(file, usual) for file in files])


def _commonest(counts: Sequence[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: item[::-1])[0]


def _renumbered(file: Landmarks, usual: int) -> Landmarks:
    numbers = _numbers(file.labels) or []
    if len(file) == usual and max(numbers) > usual:
        numbers = list(range(1, usual + 1))
    points = sorted(zip(numbers, file, strict=True), key=lambda pair: pair[0])
    return Landmarks(tuple(replace(point, label=str(number)) for number, point in points))


def _template_of(files: Sequence[Landmarks]) -> Template:
    key_sets = [frozenset(map(label_key, file.labels)) - {""} for file in files]
    frequency = Counter(key_sets)
    typical = max(range(len(files)), key=lambda n: (frequency[key_sets[n]], len(key_sets[n])))
    wanted = key_sets[typical] | _further_landmarks(key_sets, key_sets[typical])
    fullest = next((n for n, keys in enumerate(key_sets) if keys >= wanted), typical)
    labels: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    for file in (files[fullest], *files):
        for point in file:
            if (key := label_key(point.label)) in wanted:
                labels.setdefault(key, point.label.strip())
                descriptions[key] = descriptions.get(key) or point.description
    return Template(tuple(labels.values()), tuple(descriptions.values()))


def _further_landmarks(key_sets: Sequence[frozenset[str]], typical: frozenset[str]) -> set[str]:
    """Labels outside the typical set that are neither strays nor misspellings.

    A stray is rare or has an automatic name. A misspelling is never seen beside the right word.
    """
    counts = Counter(key for keys in key_sets for key in keys - typical)
    holders: dict[str, set[int]] = defaultdict(set)
    for number, keys in enumerate(set(key_sets)):
        for key in keys:
            holders[key].add(number)
    return {
        key
        for key, count in counts.items()
        if (count > 1 or (len(key_sets) <= _FEW_FILES and not _AUTOMATIC.fullmatch(key)))
        and all(holders[key] & holders[other] for other in typical)
    }


def arrange(landmarks: Landmarks, template: Template) -> Arranged:
    """Give points the template's labels, order and descriptions. Missing ones are unplaced."""
    texts = zip(landmarks, template.descriptions, strict=False)
    if landmarks.labels == template.labels and all(d in ("", p.description) for p, d in texts):
        return Arranged(landmarks)
    slots, notes = _slots(landmarks, template)
    counts = Counter(slots)
    pairs = list(zip(slots, landmarks, strict=True))
    found = {slot: point for slot, point in pairs if slot is not None and counts[slot] == 1}
    twice = [label for slot, label in enumerate(template.labels) if counts[slot] > 1]
    absent = [label for slot, label in enumerate(template.labels) if not counts[slot]]
    unknown = [point.label or "(unnamed)" for slot, point in pairs if slot is None]
    if len(landmarks) and len(absent) == len(template.labels):
        raise InputError(f"its labels ({listed(unknown)}) match none of {listed(absent)}")
    problems = [f"{listed(twice)}: duplicate label, so left out"] if twice else []
    if unknown and absent:
        problems.append(f"has the unknown {listed(unknown)}, left out, but lacks {listed(absent)}")
    elif unknown:
        notes.append(f"{listed(unknown)}: not among the landmarks, so left out")
    elif absent:
        notes.append(f"lacks {listed(absent)}")
    points = []
    for slot, label in enumerate(template.labels):
        point = found.get(slot, Point(label))
        description = template.descriptions[slot] or point.description
        points.append(replace(point, label=label, description=description))
    return Arranged(replace(landmarks, points=tuple(points)), tuple(notes), tuple(problems))


def _slots(landmarks: Landmarks, template: Template) -> tuple[list[int | None], list[str]]:
    """Each point's place in the template, and a note if that took an assumption."""
    places = {label_key(label): slot for slot, label in enumerate(template.labels)}
    by_label = [places.get(label_key(label)) for label in landmarks.labels]
    numbers = _numbers(landmarks.labels)
    if numbers is None or None not in by_label:
        return by_label, []
    count, expected = len(landmarks), len(template.labels)
    if not any(map(label_key, landmarks.labels)):
        if count != expected:
            raise InputError(f"it has {count} unnamed points, where {expected} are expected")
        return list(range(count)), []
    own_numbers = _numbers(template.labels) or range(1, expected + 1)
    places_by_number = {number: slot for slot, number in enumerate(own_numbers)}
    by_number = [places_by_number.get(number) for number in numbers]
    if None not in by_number:
        return by_number, []
    if count == expected:
        return list(range(count)), ["its points are numbered with gaps, so they pair by order"]
    if set(by_number) >= set(range(expected)):
        return by_number, []
    raise InputError(
        f"its {count} points ({listed(landmarks.labels)}) pair with the {expected} landmarks "
        "neither by number nor by order; name them"
    )
