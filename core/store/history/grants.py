"""The requests that the user has allowed for the rest of a conversation.

A grant is a decision whose column `granted` holds its request's digest. So it is in history, and goes with it.
"""

import json

from ...domain.run import RunKey
from .database import Database

_OF_RUN = "format = ? and run = ? and granted is not null"
_OF_REQUEST = "select * from decisions where format = ? and run = ? and granted = ? order by id desc limit 1"


class Grants:
    """Every method raises DatabaseError if the file cannot be used."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def of_run(self, key: RunKey) -> list[str]:
        """What each of the allowed requests asked."""
        rows = self.database.select(f"select distinct what from decisions where {_OF_RUN}", key.format, key.id)
        return [row["what"] for row in rows]

    def covers(self, key: RunKey, digest: str) -> bool:
        return bool(self.database.select(_OF_REQUEST, key.format, key.id, digest))

    def record_use(self, key: RunKey, digest: str, gate_id: str, now: float) -> bool:
        """Stores an automatic approval, as a copy of the decision that granted it. Returns False if none stands."""
        with self.database.writing() as connection:
            if not (granting := connection.execute(_OF_REQUEST, (key.format, key.id, digest)).fetchone()):
                return False
            row = dict(granting) | {"id": None, "gate": gate_id, "at": now, "finished": now, "automatic": True}
            row |= {"granted": None, "always": None, "reason": None, "outcome": "sent", "message": ""}
            row |= {"waiting_since": now, "ticket": None}
            row |= {"command": json.dumps({"argv": [], "cwd": None}), "dropped": row["rank"]}  # it claims no gate
            connection.execute(f"insert into decisions values ({', '.join('?' for _ in row)})", list(row.values()))
        return True

    def revoke(self, key: RunKey) -> None:
        with self.database.writing() as connection:
            connection.execute(f"update decisions set granted = null where {_OF_RUN}", (key.format, key.id))
