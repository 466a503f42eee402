"""Measurements, expected errors and alignments as table, plot and transform nodes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from LandmarkFernsLib.core.stored import ModelInfo
from LandmarkFernsLib.files.point_sets import RAS_TO_LPS
from LandmarkFernsLib.study.measurements import Measured

from .nodes import Node, companion, remove_nodes

_MEASUREMENTS_ROLE = "LandmarkFerns.Measurements"
_ALIGNMENT_ROLE = "LandmarkFerns.Alignment"

_TABLE = "vtkMRMLTableNode"


def _fill(table: Node, columns: Mapping[str, Sequence[str] | Sequence[float]]) -> None:
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for name, values in columns.items():
            text = all(isinstance(value, str) for value in values)
            column = vtk.vtkStringArray() if text else vtk.vtkDoubleArray()
            column.SetName(name)
            for value in values:
                column.InsertNextValue(value)
            table.AddColumn(column)
        table.SetUseColumnTitleAsColumnHeader(True)
        table.SetLocked(True)


def write_measurements(points: Node, measured: Sequence[Measured]) -> Node:
    """The table of a point list's measurements, with the columns of measurements.csv."""
    name = _("{points} measurements").format(points=points.GetName())
    table = companion(points, _MEASUREMENTS_ROLE, _TABLE, name)
    _fill(
        table,
        {
            "measurement": [m.name for m in measured],
            "value": [math.nan if m.value is None else m.value for m in measured],
            "unit": [m.unit for m in measured],
            "status": [str(m.status) for m in measured],
            "state": [str(m.state) for m in measured],
        },
    )
    return table


def write_expected_errors(owner: Node, info: ModelInfo) -> Node:
    """A table of a model's expected errors, and the bar chart of it, which is returned."""
    title = _("Expected error")
    table = companion(owner, "LandmarkFerns.Errors", _TABLE, title)
    errors = [math.nan if error is None else error for error in info.shown_errors]
    _fill(table, {"landmark": info.labels, "error": errors, "cases": info.placed})
    series = companion(table, "LandmarkFerns.Series", "vtkMRMLPlotSeriesNode", _("Mean error"))
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetPlotType(series.PlotTypeBar)
    series.SetLabelColumnName("landmark")
    series.SetYColumnName("error")
    series.SetColor(0.2, 0.45, 0.75)
    chart = companion(table, "LandmarkFerns.Chart", "vtkMRMLPlotChartNode", _("Error plot"))
    chart.SetAndObservePlotSeriesNodeID(series.GetID())
    chart.SetTitle(title)
    chart.SetYAxisTitle(info.error_unit)
    chart.SetLegendVisibility(False)
    return chart


def apply_alignment(volume: Node, scan_to_frame_lps: np.ndarray) -> Node:
    """Put a volume under a rigid transform. Its voxels and its points' coordinates stay."""
    name = _("{volume} alignment").format(volume=volume.GetName())
    transform = companion(volume, _ALIGNMENT_ROLE, "vtkMRMLLinearTransformNode", name)
    in_ras = RAS_TO_LPS @ scan_to_frame_lps @ RAS_TO_LPS
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(in_ras))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    return transform


def remove_scan(volume: Node, points: Node) -> None:
    """Remove a volume and its list, with their measurements and alignment."""
    table = points.GetNodeReference(_MEASUREMENTS_ROLE)
    remove_nodes(table, points, volume, volume.GetNodeReference(_ALIGNMENT_ROLE))
