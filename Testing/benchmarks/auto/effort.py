"""The same errors with `--effort high`."""

from .accuracy import error_table


def section(lab):
    return f"## With `--effort high`\n\n{error_table(lab, 'high')}\n"
