"""Runs the router, and writes down all that its engine is told and all that it says."""

import pickle
from pathlib import Path

from callwheel.running.serve import serve
from engine.core import Engine

if __name__ == "__main__":
    with Path("tape").open("wb", buffering=0) as tape:
        begin, handle = Engine.__init__, Engine.handle

        def recorded_begin(engine, *arguments):
            tape.write(pickle.dumps(arguments))
            begin(engine, *arguments)

        def recorded_handle(engine, event, now):
            commands = handle(engine, event, now)
            tape.write(pickle.dumps((event, now, commands)))
            return commands

        Engine.__init__, Engine.handle = recorded_begin, recorded_handle
        serve(Path("callwheel.yaml"))
