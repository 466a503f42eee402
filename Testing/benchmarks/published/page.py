"""Plots of the page."""

import numpy as np
from matplotlib.figure import Figure

from Testing.shared_data import REPOSITORY

PAGE = REPOSITORY / "docs" / "published-results.md"

BRAIN_CREDIT = (
    "`brain`: IXI T1 scans (CC BY-SA 3.0) at 2 mm, with 16 model-labelled points, the centroids\n"
    "of an automatic segmentation."
)


def panels(count):
    figure = Figure(figsize=(4.6 * count, 3.5), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def picture(figure, name, description):
    """Save the figure, and return the Markdown that shows it."""
    path = PAGE.parent / "images" / f"published-{name}.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
    return f"![{description}](images/{path.name})"


def cumulative(axes, title, errors_by_name, longest):
    limits = np.linspace(0, longest, 300)
    for name, errors in errors_by_name.items():
        axes.plot(limits, np.searchsorted(np.sort(errors, None), limits) / errors.size, label=name)
    axes.set(title=title, xlabel="error (mm)", ylabel="share of points", xlim=(0, longest))
    axes.set_ylim(0, 1.01)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small", loc="lower right")
