"""The files to which `review` and `count` write their tables."""

from collections.abc import Sequence
from pathlib import Path

from shapestudio.evaluation.reports import Report, Table
from shapestudio.workflows.inputs import AnyPath
from shapestudio.workflows.overwriting import Output

TABLE_SUFFIXES = (".csv", ".json", ".md")


def table_output(output: AnyPath | None, command: str, source: AnyPath) -> Output | None:
    from shapestudio.render.reports import check_report_path

    if output is None:
        return None
    target = Output(Path(output), command, [Path(source)])
    check_report_path(target.path, TABLE_SUFFIXES)
    target.check()
    return target


def write_tables(tables: Sequence[Table], target: Path) -> None:
    from shapestudio.render.reports import write_report

    write_report(Report(tuple(tables)), target)
