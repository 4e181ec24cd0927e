"""The lab's child processes, none of which outlives it, and waiting for what they do."""

import asyncio
import ctypes
import inspect
import resource
import signal
import subprocess
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from callwheel.problem import Problem

PATIENCE = 15.0
PR_SET_PDEATHSIG = 1


class NotSeen(Problem):
    """What was waited for did not happen."""


async def until(look: Callable[[], Any], what: str, seconds: float = PATIENCE) -> Any:
    """The first true thing that `look` returns. It may be a coroutine function."""
    loop = asyncio.get_running_loop()
    deadline, pause = loop.time() + seconds, 0.002
    while True:
        found = look()
        if inspect.isawaitable(found):
            found = await found
        if found:
            return found
        if loop.time() > deadline:
            raise NotSeen(f"waited {seconds:g}s in vain for {what}")
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 0.05)


def allow_many_files() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))


class Child:
    def __init__(self, name: str, command: Sequence[str], log: Path) -> None:
        self.name = name
        self.command = command
        self.log = log
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        prctl = ctypes.CDLL(None).prctl

        def prepare() -> None:
            prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            allow_many_files()

        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.log.parent,
                start_new_session=True,  # Ctrl-C is for the lab, which still needs them for its report.
                preexec_fn=prepare,
            )

    def check_alive(self) -> None:
        if self.process and self.process.poll() is not None:
            last_words = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
            raise Problem(f"{self.name} ended with status {self.process.returncode}:\n{last_words}")

    def signal(self, number: int) -> None:
        if self.process:
            self.process.send_signal(number)

    async def stop(self, number: int = 9) -> int | None:
        """Returns its exit status. One that does not heed the signal is killed."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.send_signal(number)
        try:
            with suppress(NotSeen):
                await until(lambda: process.poll() is not None, f"{self.name} to end")
        finally:
            process.kill()
        return process.wait()


def run_until_stopped(job: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C, SIGTERM and a closed terminal all cancel the job, which then cleans up."""

    async def run() -> None:
        task = asyncio.create_task(job)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            await task
        except asyncio.CancelledError:
            raise Problem("Stopped.") from None
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    asyncio.run(run())
