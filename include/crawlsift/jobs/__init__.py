"""Jobs: each is a `GRAPH` of stages and a `start` that checks what was asked for.

`crawlsift.pipeline` drives them, for every runner alike.
"""

IDLE_DAYS = 30
"""After these, `gc` takes a run for dead. One may queue for weeks in a backfill."""
KEEP_MINUTES = 60
"""How long a stream's superseded version stays for its readers."""
