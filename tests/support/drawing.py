"""Draws runs as the screens do, without an app."""

from rich.cells import cell_len
from runhud.core.domain.evals.campaigns import Matrix
from runhud.core.domain.evals.comparison import compare
from runhud.core.domain.evals.dry_runs import simulations
from runhud.core.domain.evals.results import results_of
from runhud.core.domain.summarizing import summarize
from runhud.core.session.inspection import Inspection
from runhud.core.text import UNSAFE
from runhud.view.evals.campaigns import CampaignGrid, cell_rows
from runhud.view.evals.comparisons import comparison_rows
from runhud.view.evals.dry_runs import dry_run_list_rows, dry_run_rows, history_table, simulation_rows
from runhud.view.evals.grid import grid_line, window
from runhud.view.gates.requests import gate_rows, setting_rows, whole_gate_rows
from runhud.view.runs.budgets import budget_rows
from runhud.view.runs.checks import check_rows
from runhud.view.runs.phases import phase_rows
from runhud.view.runs.run_list import RunTable
from runhud.view.runs.sheets import about_rows, sheet_of
from runhud.view.text.lines import Canvas, fit, fixed
from synthetic import NOW, source

CANVAS = Canvas(100, NOW, 120)


def inspected(run):
    return Inspection(summarize(run, source()), run)


def text_of(rows, width=100):
    return "\n".join("".join(text for text, _ in fit(row.draw(NOW), width)).rstrip() for row in rows)


def grid_rows(table, width=100):
    shown = window(table, width, 0, 0)
    return [fixed(*grid_line(table, shown, row)) for row in (*table.headers, *table.rows)]


def _all_rows(run, width):
    inspection, canvas = inspected(run), Canvas(width, NOW, 120)
    rows = list(check_rows(run.checks, canvas))
    rows.append(fixed(*RunTable([inspection.summary], canvas, bool).line(inspection.summary, NOW)))
    for pane in (phase_rows, gate_rows, budget_rows, about_rows):
        rows += pane(inspection, canvas)
    yield from rows
    for subject in {id(row.subject): row.subject for row in rows}.values():
        yield from sheet.rows(canvas) if (sheet := sheet_of(subject)) else ()
    for gate in run.gates:
        yield from (*whole_gate_rows(inspection, gate, canvas), *setting_rows(inspection, gate, canvas))
    results = results_of([run])
    yield from grid_rows(CampaignGrid(Matrix(run.executions)).table(), width)
    yield from cell_rows(run.executions, canvas, True)
    yield from (*dry_run_rows(inspection, canvas), *comparison_rows(compare(results, results), canvas))
    for simulation in simulations([inspection.summary]):
        yield from (*simulation_rows([simulation], canvas), *dry_run_list_rows(simulation.dry_runs, canvas))
        yield from grid_rows(history_table(simulation, {run.key: results}, False), width)


def all_lines(run, width):
    """Every pane and sheet of a run, drawn as far as it is read. Each line is checked to be safe, and to fit."""
    for row in _all_rows(run, width):
        line = text_of([row], width)
        assert not UNSAFE.search(line) and cell_len(line) <= width
        yield line


def draw_everything(run, width):
    return "\n".join(all_lines(run, width))
