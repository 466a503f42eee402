"""Finding annotation mistakes."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.case import Case, Finding
from ..core.progress import Progress, silent
from ..core.settings import TrainOptions
from .locator import train


def check(
    cases: Sequence[Case], options: TrainOptions, progress: Progress = silent
) -> list[Finding]:
    """The mistakes that training would report, worst first."""
    _, findings = train(cases, replace(options, method="auto", overrides={}), progress)
    return [finding for finding in findings if finding.mistake]
