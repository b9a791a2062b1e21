"""The manual against the product: its Python runs, its commands parse, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from matplotlib import pyplot

from ghost_platform.cli import main
from ghost_platform.simulation.soccer import write_season
from ghost_platform_tests.orchestration.seasons import ghost

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The block that asks a served model runs in registry/test_goalkeeper.py, which has the server.
SERVED = "/invocations"


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, language):
    """Each block's code, after enough empty lines that a traceback gives its line on the page."""
    text = text_of(page)
    found = (fence for fence in FENCE.finditer(text) if fence[1] == language)
    return ["\n" * text.count("\n", 0, fence.start(2)) + fence[2] for fence in found]


def command_lines(page):
    """The words after `ghost` in each shell line, with a quoted argument kept whole across lines."""
    lines = re.findall(r'^(?:\w+=\S+ )*ghost ((?:"[^"]*"|[^"\n])*)', "".join(blocks(page, "sh")), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def leaves(command=main, path=()):
    """Every command that does something, by its words."""
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from leaves(command.get_command(context, name), (*path, name))


COMMANDS = dict(leaves())


def resolve(words):
    path = max((path for path in COMMANDS if tuple(words[: len(path)]) == path), key=len, default=None)
    assert path, f"no such command: ghost {shlex.join(words)}"
    return COMMANDS[path], words[len(path) :]


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return write_season(tmp_path_factory.mktemp("docs"), weeks=1, matches_per_week=1, minutes=4, hz=5)[0]


@pytest.fixture
def scratch(match, tmp_path, monkeypatch):
    """A working folder with a simulated match under the name that the pages use."""
    monkeypatch.chdir(tmp_path)
    for variable in ("GHOST_WAREHOUSE", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(variable, raising=False)
    shutil.copytree(match, "data/1886347")
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] if page == "nfl.md" else [])
        for page in PAGES
        if blocks(page, "python")
    ],
)
def test_the_python_examples_run(page, scratch):
    if page == "api.md":
        ghost(*command_lines(page)[0])
    if page == "nfl.md":
        ghost(
            "simulate", "nfl", "DIR", "--weeks=2", "--teams=4", "--plays-per-game=120", "--tagged-frames-only"
        )
        ghost("nfl", "run", "DIR", "--n-trees=5", "--comparison-trees=2", "--draws=4")
    names = {}
    for block in blocks(page, "python"):
        code = compile(block, PAGES[page], "exec")
        if SERVED not in block:
            exec(code, names)


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_the_command_lines_parse(page, monkeypatch):
    # The folders in an example need not exist.
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: Path(value))
    for words in command_lines(page):
        command, arguments = resolve(words)
        command.make_context("ghost", [{"GAME": "1", "PLAY": "1"}.get(word, word) for word in arguments])


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options_in_the_prose_exist(page):
    for mention in re.findall(r"`ghost ([a-z][^`]*)`", FENCE.sub("", text_of(page))):
        words = mention.split()
        for last in words[1].split("\\|") if len(words) > 1 else [None]:
            if last is None and any(path[0] == words[0] for path in COMMANDS):
                continue
            command, arguments = resolve([words[0], last, *words[2:]])
            options = {"--help", *(flag for option in command.params for flag in option.opts)}
            assert {word for word in arguments if word.startswith("--")} <= options, mention


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    broken = []
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", text_of(page)))
    ):
        file = PAGES[page].parent / target if target else PAGES[page]
        if not file.exists():
            broken.append(target)
        elif anchor:
            headings = re.findall(r"^#+ (.+)", FENCE.sub("", file.read_text("utf-8")), re.MULTILINE)
            if anchor not in {re.sub(r"[^\w -]", "", words).lower().replace(" ", "-") for words in headings}:
                broken.append(f"{target}#{anchor}")
    assert not broken


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_every_command_takes_a_warehouse_and_explains_its_options(path):
    assert "--warehouse" in ghost(*path, "--help").output
    assert [p.name for p in COMMANDS[path].params if isinstance(p, click.Option) and not p.help] == []
