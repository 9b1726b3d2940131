"""A kill or a full disk, at any call that changes a file, leaves one model whole."""

import os
import shutil
import subprocess

import pytest
from harness import BIN, Graph


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Recompile:
    """Compiles a new model over a folder that has an old one, and a file of the user's."""

    def __init__(self, tools):
        self.tools, self.folder = tools, tools.folder / "parent" / "out"
        old, new = Graph(), Graph()
        self.before, _ = tools.compile(old.model(old.Relu(old.conv(old.input(1, 3, 4, 4), 3, 4))))
        (self.before / "notes.txt").write_text("mine")
        self.model = tools.save(new.model(new.Tanh(new.Add(new.input(8), new.weight(8)))))
        assert self.run().returncode == 0
        self.old, self.new = contents(self.before), contents(self.folder)
        assert self.new["notes.txt"] == b"mine"

    def run(self, *wrapper):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.before, self.folder)
        # LeakSanitizer cannot run under strace.
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        command = [*wrapper, BIN / "tbe-compile", self.model, "-o", self.folder]
        return subprocess.run(command, capture_output=True, text=True, env=env)

    def disturb_each(self, calls, how):
        """Yields a run for each of these system calls that the compile makes."""
        log = self.tools.fresh("strace.log")
        strace = [shutil.which("strace"), "-o", log, "-e", f"trace=/^({calls})"]
        self.run(*strace)
        made = [line.split("(")[0] for line in log.read_text().splitlines() if "(" in line]
        assert len(made) > 5
        for index, call in enumerate(made):
            yield self.run(
                *strace, "-e", f"inject={call}:{how}:when={made[: index + 1].count(call)}"
            )


@pytest.fixture
def recompile(tools):
    return Recompile(tools)


def test_a_kill(recompile):
    seen = set()
    for run in recompile.disturb_each("write|mkdir|rename|link|unlink|rmdir", "signal=KILL"):
        assert run.returncode != 0
        assert (left := contents(recompile.folder)) in (recompile.old, recompile.new)
        seen.add(left == recompile.new)
    assert seen == {False, True}


def test_the_next_compile_clears_up_after_a_kill(recompile):
    recompile.run(shutil.which("strace"), "-e", "inject=write:signal=KILL:when=2")
    assert len(list(recompile.folder.parent.iterdir())) == 2
    recompile.run()
    assert list(recompile.folder.parent.iterdir()) == [recompile.folder]


def test_a_full_disk(recompile):
    refused = 0
    for run in recompile.disturb_each("write|mkdir|rename|link", "error=ENOSPC"):
        if contents(recompile.folder) != recompile.new:
            assert run.returncode == 1
            assert "No space left on device" in run.stderr
            assert contents(recompile.folder) == recompile.old
            refused += 1
    assert refused > 5


def test_a_limit_on_file_size(recompile):
    run = recompile.run(shutil.which("prlimit"), "--fsize=1000")
    assert run.returncode == 1, run.stderr
    assert "File too large" in run.stderr
    assert contents(recompile.folder) == recompile.old
    assert list(recompile.folder.parent.iterdir()) == [recompile.folder]


def test_a_folder_that_cannot_be_swapped_gets_its_files_one_by_one(recompile):
    (recompile.before / "results").mkdir()
    (recompile.before / "results" / "y.npy").write_text("mine")
    assert recompile.run().returncode == 0
    assert contents(recompile.folder) == recompile.new | {"results/y.npy": b"mine"}


def test_links_and_permissions_stay(tools, recompile):
    (link := tools.fresh("link")).symlink_to(recompile.before)
    recompile.before.chmod(0o750)
    tools.ok("tbe-compile", recompile.model, "-o", f"{link}/")
    assert link.is_symlink()
    assert link.stat().st_mode & 0o777 == 0o750
    assert contents(link)["model.o"] == recompile.new["model.o"]
