"""Which runs the forecaster reads. Every document here is synthetic."""

from runhud.core.session import forecasting
from runhud.demo.transcripts import CodexRollout, conversation_id
from synthetic import NOW, cohorte, write


def test_a_running_conversation_is_not_loaded_for_a_forecast_that_it_cannot_have(runs, watch, monkeypatch):
    talk = CodexRollout(runs, conversation_id(1), NOW)
    talk.prompt("Go on")
    talk.spend()
    write(runs / "a.json", cohorte())
    store, asked = watch(lambda: NOW).store, []
    gauged = [run for run in store.snapshot().board.active if run.status == "running" and run.budget_used is not None]
    assert sorted(run.key.format for run in gauged) == ["codex", "cohorte"]
    monkeypatch.setattr(forecasting, "_LEAST_REST", 0)
    monkeypatch.setattr(forecasting, "_SLICE", 60)
    forecaster = forecasting.Forecaster(store, lambda: NOW)
    monkeypatch.setattr(forecaster, "_outlook", lambda run: asked.append(run.key.format))
    forecaster.step()
    assert asked == ["cohorte"]
