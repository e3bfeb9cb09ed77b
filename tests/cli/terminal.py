"""Runs the command on a pseudo-terminal, and types at it."""

import os
import re
import select
import struct
import subprocess
import termios
from fcntl import ioctl
from pathlib import Path

TQPC = Path(os.environ.get("TQPC", Path(__file__).parents[2] / "build" / "tqpc")).resolve()
PATIENCE_SECONDS = 120
# The shell asks for brackets around pasted text just before each prompt.
PROMPT = r"\x1b\[\?2004h[^\n]{4}> "
SEQUENCE = r"\x1b\[[?0-9;]*[A-Za-z@]|\r|\a"


class Terminal:
    def __init__(
        self, *arguments: str, width: int = 80, stdout: int | None = None, **environment: str
    ) -> None:
        self.descriptor, device = os.openpty()
        self.unread = b""
        self.resize(width)
        self.process = subprocess.Popen(
            ["setsid", "--ctty", TQPC, *arguments],
            stdin=device,
            stdout=device if stdout is None else stdout,
            stderr=device,
            env={name: value for name, value in os.environ.items() if name != "TQPC_HISTORY"}
            | {"TERM": "xterm", "HOME": str(Path.cwd())}
            | environment,
        )
        os.close(device)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.descriptor)

    def resize(self, width: int) -> None:
        ioctl(self.descriptor, termios.TIOCSWINSZ, struct.pack("4H", 50, width, 0, 0))

    def is_raw(self) -> bool:
        return not termios.tcgetattr(self.descriptor)[3] & termios.ICANON

    def type(self, keys: str) -> None:
        os.write(self.descriptor, keys.encode(errors="surrogateescape"))

    def _receive(self) -> bool:
        """Returns whether the command still has the terminal open."""
        ready, _, _ = select.select([self.descriptor], [], [], PATIENCE_SECONDS)
        assert ready, f"nothing follows {self.unread!r}"
        try:
            self.unread += os.read(self.descriptor, 1 << 16)
        except OSError:
            return False
        return True

    def expect(self, pattern: str) -> str:
        """All that is printed up to the end of the pattern."""
        while not (found := re.search(pattern.encode(), self.unread)):
            assert self._receive(), f"{pattern!r} is not in {self.unread!r}"
        shown, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return shown.decode()

    def enter(self, keys: str) -> list[str]:
        """Types a line. Returns the lines that answer it, of which the next prompt is the last."""
        self.type(keys + "\r")
        self.expect(r"\x1b\[\?2004l")
        return plain_lines(self.expect(PROMPT))

    def finish(self) -> tuple[int, str]:
        """The exit status, and all that has not been read."""
        while self._receive():
            pass
        return self.process.wait(PATIENCE_SECONDS), self.unread.decode()


def plain_lines(shown: str) -> list[str]:
    """Without escape sequences, or a progress bar that was erased."""
    return [re.sub(SEQUENCE, "", line.rpartition("\r\x1b[K")[2]) for line in shown.split("\n")]
