import doctest
import runpy
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_sessions_of_the_manual():
    result = doctest.testfile(str(DOCS / "python.md"), module_relative=False)
    assert result.attempted
    assert not result.failed


def test_first_model(capsys):
    runpy.run_path(str(DOCS / "examples" / "first_model.py"))
    assert "must read float32 NC1HWC0" in capsys.readouterr().out
