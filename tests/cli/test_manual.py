"""The man page, which the build makes from docs/cli.md and docs/shell.md."""

import re
import subprocess

import pytest

from tests.cli.terminal import TQPC


@pytest.fixture(scope="module")
def terms() -> str:
    """Each line that starts a definition, without its fonts and escapes."""
    page = re.sub(r"\\f(\[\w*\]|\(\w\w|\w)|\\&|\\(?=-)", "", TQPC.with_name("tqpc.1").read_text())
    assert re.search(r"NAME\n(\..*\n)*tqpc - ", page)
    assert not re.search(r"\w\.md\b|^\|", page, re.M)
    return " ".join(re.findall(r"^(?:-|tqpc |\.[a-z]{3}|FILE).*", page, re.M))


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (["--help"], r"(?<![\w-])--?[a-z][a-z-]*"),
        (["--help"], r"^  (tqpc \w+)"),
        (["-e", ".help"], r"^\.\w+"),
    ],
)
def test_defines_all_that_the_help_names(terms: str, arguments: list[str], pattern: str) -> None:
    done = subprocess.run([TQPC, *arguments], input="", capture_output=True, text=True, check=True)
    names = re.findall(pattern, done.stdout, re.M)
    assert len(names) >= 5
    assert [name for name in names if not re.search(rf"{re.escape(name)}\b", terms)] == []
