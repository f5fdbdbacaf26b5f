"""The history file, which outlives the runs' own files. It holds three things.

- Each run's *figures*: its title, status and totals (`figures.py`, `remembered.py`). A remembered run that its source
  no longer has is *past*: `survey.py` finds those, `keeper.py` is its thread, and `source.py` gives them to the store.
- *Versions*: a run's whole document, each time that it changed. `core/store/recording.py` captures them,
  `versions.py` stores them, and `recorded.py` reads them.
- What the user did: decisions (see `core/gates/`), `grants.py` and `dismissals.py`.
"""
