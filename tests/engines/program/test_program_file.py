"""Reading a program file, filling its command, and telling when the program has changed."""

import json

import pytest

from eegraph_tune.engines.program.reading import read_program
from eegraph_tune.errors import InputError
from engines.program.stand_ins import program

SOUND = {"version": "1", "command": '["sh", "{graph}"]', "format": '"mtx"'}
WITH_X = {"command": '["sh", "{graph}", "{x}"]'}
TWO = WITH_X | {"parameters": "{x = [1, 2]}"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": None}, "missing required field `version`"),
        ({"version": "true"}, "got `bool` - at `version`"),
        ({"version": "2", "novelty": "1"}, "version 2.*upgrade"),
        ({"version": "= 1"}, "not a program file.*line 1"),
        ({"timeout": "5"}, "unknown field `timeout`"),
        ({"command": '"sh {graph}"'}, "Expected .* at `command"),
        ({"command": "[]"}, "Expected .* at `command"),
        ({"command": '["sh", 1]'}, "Expected .* at `command"),
        ({"command": '["sh", "{graph}\\u0000"]'}, "Expected .* at `command"),
        ({"command": '["sh"]'}, "never uses {graph}"),
        ({"command": '["{graph}"]'}, "start with the executable"),
        ({"command": '["sh", "{graph.__class__}"]'}, "not a parameter"),
        ({"command": '["no-such-program", "{graph}"]'}, "no executable .* on PATH"),
        ({"command": '["program.toml", "{graph}"]'}, r"write \./program.toml"),
        ({"command": '["./program.toml", "{graph}"]'}, "no executable"),
        ({"format": None}, "missing required field `format`"),
        ({"format": '"ligra"'}, "not a format that can be written"),
        ({"time_limit": "0"}, "at `time_limit`"),
        ({"time_limit": "nan"}, "at `time_limit`"),
        ({"time_limit": '"5"'}, "at `time_limit`"),
        ({"parameters": "[1]"}, "at `parameters`"),
        ({"parameters": "{x = [1]}"}, "never uses {x}"),
        ({"parameters": "{graph = [1]}"}, "cannot be called 'graph'"),
        (WITH_X | {"parameters": "{x = 1}"}, "Expected .* at `parameters"),
        (WITH_X | {"parameters": "{x = []}"}, "Expected .* at `parameters"),
        (WITH_X | {"parameters": "{x = [[1]]}"}, "Expected .* at `parameters"),
        (WITH_X | {"parameters": "{x = [inf]}"}, "Expected .* at `parameters"),
        (WITH_X | {"parameters": '{x = [1, "1"]}'}, "a value twice"),
        (WITH_X | {"parameters": f"{{x = {list(range(1001))}}}"}, "1,001 settings"),
        (TWO | {"exclude": "{x = 2}"}, "Expected .* at `exclude"),
        (TWO | {"exclude": '["x > 1"]'}, "Expected .* at `exclude"),
        (TWO | {"exclude": "[{}]"}, "Expected .* at `exclude"),
        (TWO | {"exclude": "[{x = 2}, {y = 2}]"}, "names 'y', which is not a parameter"),
        (TWO | {"exclude": "[{x = []}]"}, "length >= 1 - at `exclude"),
        (TWO | {"exclude": "[{x = '> 1'}]"}, "'> 1', which is not a value of 'x'"),
        (TWO | {"exclude": "[{x = 1}]"}, "excludes the baseline"),
        ({"answer": "'(.)'"}, "at `answer`"),
        ({"answer": "{pattern = '.'}"}, "exactly one group - at `answer`"),
        ({"answer": "{pattern = '(.)', tolerance = nan}"}, "at `answer.tolerance`"),
        ({"time": "5"}, "at `time`"),
        ({"time": "{pattern = '(.)'}"}, "missing required field `unit`"),
        ({"time": "{pattern = '(.)', unit = []}"}, "at `time.unit`"),
        ({"time": "{pattern = '(', unit = 's'}"}, "not a regular expression"),
        ({"time": "{pattern = '.', unit = 's'}"}, "exactly one group"),
        (
            {"time": "{pattern = '(.)', unit = 's', last = true}"},
            "unknown field `last` - at `time`",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, changes, cause):
    path = tmp_path / "program.toml"
    path.write_text("".join(f"{k} = {v}\n" for k, v in (SOUND | changes).items() if v))
    with pytest.raises(InputError, match=cause) as refusal:
        read_program(path)
    assert str(path) in str(refusal.value)


def test_what_is_no_program_file_is_refused(tmp_path):
    (tmp_path / "binary").write_bytes(b"\x89EEGRAPH")
    (tmp_path / "large").write_bytes(b"\n" * (2 << 20))
    for name, cause in {
        "binary": "not TOML",
        "large": "too large",
        "absent": "cannot read",
    }.items():
        with pytest.raises(InputError, match=cause):
            read_program(tmp_path / name)


def test_the_settings_are_every_combination_and_an_empty_value_drops_its_argument(tmp_path):
    rest = '[parameters]\nn = [1, 2.5, false]\nflag = ["", "--fast"]\n'
    read = program(tmp_path, "", ["{graph}", "-n{n}", "{flag}", "", "{{{source}}}"], rest)
    first, *_, last = read.settings
    assert len({setting.name for setting in read.settings}) == 6
    assert first.describe() == {"name": "n=1 flag=''", "parameters": {"n": 1, "flag": ""}}
    assert read.arguments(first, "G", "7")[2:] == ["G", "-n1", "", "{7}"]
    assert read.arguments(last, "G", "7")[2:] == ["G", "-nfalse", "--fast", "", "{7}"]


def test_rules_exclude_combinations_before_they_are_counted(tmp_path):
    rest = f"[parameters]\nn = {list(range(600))}\nm = ['a', 'b']\n"
    rest += f"[[exclude]]\nn = {list(range(2, 600))}\n[[exclude]]\nn = 1\nm = 'a'\n"
    read = program(tmp_path, "", ["{graph}", "{n}", "{m}"], rest)
    assert [setting.name for setting in read.settings] == ["n=0 m=a", "n=0 m=b", "n=1 m=b"]


def test_a_value_is_never_read_as_a_placeholder(tmp_path):
    values = ["{graph}", "{{x}}", r"\1", "$(x); y"]
    rest = f"[parameters]\nx = {json.dumps(values)}\n"
    read = program(tmp_path, "", ["{x}", "{source}", "{graph}"], rest)
    filled = [read.arguments(setting, "G", "{x}")[2:] for setting in read.settings]
    assert filled == [[value, "{x}", "G"] for value in values]


def test_the_digest_follows_the_file_the_script_and_the_executable(tmp_path, monkeypatch):
    tool = tmp_path / "bin" / "tool"
    tool.parent.mkdir()
    tool.write_text("one")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tool.parent), prepend=":")

    def digest(script, **options):
        return program(tmp_path, script, ["tool", "x" * 5000, "{graph}"], **options).digest()

    seen = [digest("a"), digest("b"), digest("a", time_limit=5)]
    assert digest("a") == seen[0]
    tool.write_text("two")
    assert len({*seen, digest("a")}) == 4
