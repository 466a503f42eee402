"""A template's landmarks as lines that a person types: `name` or `name: description`."""

from ..core.template import Template


def template_text(template: Template) -> str:
    """One line for each landmark."""
    pairs = zip(template.labels, template.descriptions, strict=True)
    return "\n".join(
        f"{label}: {' '.join(description.split())}" if description else label
        for label, description in pairs
    )


def typed_template(text: str, before: Template | None = None) -> Template:
    """The landmarks in the text, with the measurements and frame of the template `before`.

    A tab separates too, so that two columns can be pasted from a spreadsheet.
    """
    known = set(before.labels if before else ())
    labels, descriptions = [], []
    for line in filter(None, map(str.strip, text.splitlines())):
        label, _, description = line.partition("\t" if "\t" in line else ": ")
        if label not in known and ":" in line:  # A label from a file may itself hold a colon.
            whole = (name for name in known if f"{line}: ".startswith(f"{name}: "))
            label = next(whole, label if description else line.partition(":")[0])
            description = line[len(label) + 1 :]
        labels.append(label.strip())
        descriptions.append(description.strip())
    measurements, frame = (before.measurements, before.frame) if before else ((), None)
    return Template(tuple(labels), tuple(descriptions), measurements, frame)
