"""Reports as text, and as files whose suffix chooses the format."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from shapestudio.errors import InputError
from shapestudio.evaluation.reports import Cell, Report, Table
from shapestudio.io.atomic import write_atomically
from shapestudio.io.documents import csv_bytes
from shapestudio.io.formats.records import one_line
from shapestudio.io.stamps import DRAW, stamped
from shapestudio.render.plot_files import plots_to_png, plots_to_svg

_MARKUP = re.compile(r"([\\`*_\[\]<>|&~])")


def table_to_csv(table: Table) -> bytes:
    return csv_bytes([table.columns, *_rounded(table)])


def table_to_text(table: Table) -> str:
    """In columns, for a terminal. A table that is wider than long has a line for each column."""
    rows = _written(table)
    if len(table.columns) > 10 and len(rows) < len(table.columns):
        rows = [list(column) for column in zip(*rows, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return "\n".join([table.title, *lines])


def report_to_markdown(report: Report) -> bytes:
    parts = []
    for table in report.tables:
        head, *rows = ([_MARKUP.sub(r"\\\1", cell) for cell in row] for row in _written(table))
        lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
        parts += [f"### {table.title}", "\n".join(lines)]
    parts += [_MARKUP.sub(r"\\\1", one_line(note)) for note in report.notes]
    return ("\n\n".join(parts) + "\n").encode()


def report_to_json(report: Report) -> bytes:
    tables = [
        {"title": table.title, "rows": [dict(zip(table.columns, row, strict=True)) for row in _rounded(table)]}
        for table in report.tables
    ]
    plots = [
        {
            "title": plot.title,
            "x": plot.x_label,
            "y": plot.y_label,
            "series": [{"name": one.name, "points": one.points.round(5).tolist()} for one in plot.series],
        }
        for plot in report.plots
    ]
    return msgspec.json.encode({"tables": tables, "plots": plots, "notes": report.notes}) + b"\n"


_WRITERS: dict[str, Callable[[Report], bytes]] = {
    ".csv": lambda report: table_to_csv(report.tables[0]),
    ".json": report_to_json,
    ".md": report_to_markdown,
    ".svg": lambda report: plots_to_svg(report.plots),
    ".png": lambda report: plots_to_png(report.plots),
}
REPORT_SUFFIXES = tuple(_WRITERS)


def check_report_path(path: Path, suffixes: Sequence[str] = REPORT_SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: a report's name must end in one of {', '.join(suffixes)}")


def write_report(report: Report, path: Path) -> None:
    """CSV holds the first table, Markdown all tables, SVG and PNG the plots, and JSON everything."""
    check_report_path(path)
    if path.suffix.lower() in (".svg", ".png") and not report.plots:
        raise InputError(f"{path}: this report has no plots")
    content = _WRITERS[path.suffix.lower()](report)
    write_atomically(path, stamped(content, DRAW if path.suffix.lower() == ".png" else None))


def _rounded(table: Table) -> list[list[Cell]]:
    return [[round(cell, 4) if isinstance(cell, float) else cell for cell in row] for row in table.rows]


def _written(table: Table) -> list[list[str]]:
    def text(cell: Cell) -> str:
        if cell is None:
            return "-"
        return f"{cell:.{table.decimals}f}" if isinstance(cell, float) else one_line(str(cell))

    return [list(map(text, row)) for row in (table.columns, *table.rows)]
