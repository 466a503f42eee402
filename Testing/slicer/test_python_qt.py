"""What `qt` accepts and refuses. These pass on a real PythonQt build too."""

import pytest
import qt


def test_properties_are_attributes_and_setters_stay():
    label, table = qt.QLabel("a"), qt.QTableWidget(2, 3)
    label.setText("b")
    table.rowCount = 4
    assert (label.text, table.rowCount, table.currentRow()) == ("b", 4, -1)
    assert qt.QTableWidgetItem("c").text() == "c"


@pytest.mark.parametrize(
    "expression",
    [
        "qt.QLabel().text()",
        "qt.QComboBox().currentIndex()",
        "qt.QTableWidget().rowCount()",
        "setattr(qt.QLabel(), 'mine', 1)",
        "qt.QSettings().value('key', 1, type=int)",
        "qt.QLabel(text='a')",
        "qt.Qt.AlignLeft.value",
        "qt.QByteArray(b'a').decode()",
        "qt.QLabel().fontMetrics()",
        "qt.Signal",
    ],
)
def test_habits_from_pyside_fail(expression):
    with pytest.raises((TypeError, AttributeError, ValueError)):
        eval(expression)


def test_bytes_come_from_data():
    assert qt.QByteArray(b"a\0\xff").data() == b"a\0\xff"


def test_clicked_overwrites_a_default_argument():
    button, seen = qt.QPushButton(), []
    button.connect("clicked(bool)", lambda value="default": seen.append(value))
    button.connect("clicked(bool)", lambda: seen.append("none"))
    button.connect("clicked()", lambda value="default": seen.append(value))
    button.click()
    assert sorted(map(str, seen)) == ["False", "default", "none"]


def test_an_exception_in_a_slot_reaches_only_the_hook(monkeypatch):
    button, seen = qt.QPushButton(), []
    monkeypatch.setattr("sys.excepthook", lambda kind, *_: seen.append(kind))
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    assert seen == [ZeroDivisionError]
