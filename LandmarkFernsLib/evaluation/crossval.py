"""Comparing methods and settings on cases that they did not learn from."""

import itertools
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.case import Case
from ..core.engine import current_engine
from ..core.errors import InputError
from ..core.landmarks import Prediction
from ..core.progress import Progress, silent, tracked
from ..core.settings import TrainOptions, Value
from ..core.template import Template
from ..study.predicting import Failure, PredictOptions, predict_each
from ..study.scheduling import cluster_map
from .evaluate import compare, with_truth
from .metrics import Evaluation

LEAVE_ONE_OUT = "loo"


def assign_folds(cases: Sequence[Case], folds: int | str, seed: int = 0) -> list[list[int]]:
    """The numbers of the cases in each test fold. A subject's cases share a fold."""
    subjects: dict[str | int, list[int]] = {}
    for number, case in enumerate(cases):
        subjects.setdefault(case.subject or number, []).append(number)
    groups = list(subjects.values())
    if len(groups) < 2:
        raise InputError("cross-validation needs cases of at least two subjects")
    if folds == LEAVE_ONE_OUT:
        return groups
    if not isinstance(folds, int) or folds < 2:
        raise InputError(f"folds must be 2 or more, or {LEAVE_ONE_OUT!r}, not {folds!r}")
    tests: list[list[int]] = [[] for _ in range(min(folds, len(groups)))]
    shuffled = [groups[number] for number in np.random.default_rng(seed).permutation(len(groups))]
    for group in sorted(shuffled, key=len, reverse=True):
        min(tests, key=len).extend(group)
    return [sorted(test) for test in tests]


def expand_grid(
    base: TrainOptions, methods: Sequence[str], grid: Mapping[str, Sequence[Value]]
) -> dict[str, TrainOptions]:
    """Each method with each combination of those of the grid's parameters that it has, by name."""
    if not methods or not all(grid.values()):
        raise InputError("there is nothing to compare: a list of methods or values is empty")
    plain = [replace(base, method=method) for method in methods]
    known = {name for options in plain for name in options.settings()}
    candidates = {}
    for options in plain:
        # A name that no method has is left in, for TrainOptions to refuse and explain.
        names = [name for name in grid if name in options.settings() or name not in known]
        for values in itertools.product(*(grid[name] for name in names)):
            overrides = dict(zip(names, values, strict=True))
            varied = [f"{name}={value}" for name, value in overrides.items() if len(grid[name]) > 1]
            candidates[" ".join([options.method, *varied])] = replace(options, overrides=overrides)
    return candidates


def crossval(
    cases: Sequence[Case],
    candidates: Mapping[str, TrainOptions],
    folds: int | str,
    options: PredictOptions,
    progress: Progress = silent,
) -> list[Evaluation]:
    """One evaluation for each named candidate, all on the same folds."""
    first = next(iter(candidates.values()))
    tested = with_truth(cases)
    names = {case.name for case in tested}
    if len({case.name for case in cases}) < len(cases):
        raise InputError("cross-validation needs cases with different names")
    tests = [
        {cases[number].name for number in test} for test in assign_folds(cases, folds, first.seed)
    ]
    tests = [test for test in tests if test & names]
    tasks = list(itertools.product(candidates.values(), tests))
    work = partial(_run_fold, cases, options.tolerance)
    if options.scheduler:
        results = tracked(
            cluster_map(work, tasks, options.scheduler), "Folds", len(tasks), progress
        )
    else:
        results = (
            work(task, partial(_within_fold, progress, f"Fold {number} of {len(tasks)}"))
            for number, task in enumerate(tasks, start=1)
        )

    template = Template.from_json(first.template) if first.template else None
    finished = iter(list(results))
    evaluations = []
    for name, candidate in candidates.items():
        by_fold, seconds = zip(*itertools.islice(finished, len(tests)), strict=True)
        answers = {case: answer for fold in by_fold for case, answer in fold.items()}
        evaluation = compare(name, tested, [answers[case.name] for case in tested], template)
        evaluations.append(
            replace(evaluation, options=candidate, train_seconds=float(np.mean(seconds)))
        )
    return evaluations


def _within_fold(progress: Progress, fold: str, activity: str, done: int, total: int) -> None:
    progress(f"{fold}: {activity}", done, total)


def _run_fold(
    cases: Sequence[Case],
    tolerance: float | None,
    task: tuple[TrainOptions, Collection[str]],
    progress: Progress = silent,
) -> tuple[dict[str, Prediction | Failure], float]:
    options, test = task
    started = time.perf_counter()
    training = [case for case in cases if case.name not in test]
    try:
        model, _ = current_engine().run(
            "methods.locator:train", training, options, progress=progress
        )
    except InputError as error:
        raise InputError(f"a fold of {options.method} cannot be trained: {error}") from error
    seconds = time.perf_counter() - started
    scans = [(case.name, case.image) for case in cases if case.name in test]
    answers = predict_each(model, scans, PredictOptions(tolerance, options.threads), progress)
    return dict(zip((name for name, _ in scans), answers, strict=True)), seconds
