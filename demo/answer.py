"""Stands in for a producer's command line: `answer.py approve|deny RUN GATE [ANSWER]`, or `answer.py ACTION RUN`.

The demo copies it into its temporary folder, and its runs react to the file that it leaves there.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    action, run, *rest = sys.argv[1:]
    subject = rest[0] if rest else run
    draft = Path(__file__).with_name("answers") / f"{Path(subject).name}.tmp"
    draft.write_text(action)
    draft.replace(draft.with_suffix(".answer"))
