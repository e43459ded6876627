"""Declares every command. Its module is imported only when it runs, so `--help` stays quick."""

import inspect
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from eegraph_tune import __version__
from eegraph_tune.algorithms.parameters import DECLARED
from eegraph_tune.cli.options import REQUIRED, Argument, given_in, parameter
from eegraph_tune.support import options as shared
from eegraph_tune.support.options import ALGORITHM_NAMES, DEVICE, ENDS, TUNING, WITHOUT, Option
from eegraph_tune.support.reading_options import READING

app = typer.Typer(
    name="eegraph-tune",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"eegraph-tune {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the fastest or least energy-hungry way to run graph algorithms on your graph."""


def _command(target: str, help: str, *options: Option, from_profile: Sequence[str] = ()) -> None:
    """Declare the command that `module.function` carries out. Each option arrives by its name.

    A command that takes some options `from_profile` is also told which ones the user has `given`.
    """
    module, name = target.split(".")

    def call(context: typer.Context, **values: Any) -> None:
        if from_profile:
            values["given"] = given_in(context, from_profile)
        getattr(import_module(f"eegraph_tune.cli.{module}"), name)(**values)

    parameters = [inspect.signature(call).parameters["context"], *map(parameter, options)]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {one.name: one.annotation for one in parameters}
    app.command(name.rstrip("_"), help=help)(call)


def _among(options: Iterable[Option], *names: str) -> list[Option]:
    return [option for option in options if option.name in names]


_PARAMETERS = tuple(DECLARED.values())
_OF_READING = tuple(option.name for option in READING)
_OF_JOB = (*_OF_READING, *DECLARED, "device_memory", "source", "targets")
"""The options that a profile can supply, or ask for."""

# fmt: off
_GRAPH = Argument("graph", Path,
    "A graph file in any supported format, compressed or not, or a folder of parts; "
    "- is standard input.", "GRAPH", REQUIRED)
_NEW_GRAPH = (
    Argument("output", Path,
        "The file to write. Its name chooses the format: .bin, .txt, .csv, .mtx, .gr, .graph, "
        ".bcsr, .bwcsr, .bel, .galois or .gexf, and then .gz, .bz2 or .xz to compress.",
        "OUT", REQUIRED),
    Option("to", str, "The format to write, whatever the name of OUT.", "NAME"),
)
_PROFILE = Argument("profile", Path, "A profile from `recommend --output`.", "PROFILE", REQUIRED)
_CHOICE = (
    Option("profile", Path, "Follow a profile from `recommend`.", "FILE"),
    Option("config", str, "A name or alias from `configs`.", "NAME"),
)
_ALGORITHMS = Option("algorithm", str, f"{ALGORITHM_NAMES}. All by default.", "NAME",
    repeatable=True)
_CANDIDATES = Option("candidates", str, "Your own function for the algorithm.", "FILE.py:NAME",
    spelling="--candidate", repeatable=True)
_JSON = Option("as_json", bool, "Print JSON instead of text.", default=False, spelling="--json")
_OUTPUT = Option("output", Path, "The file; - is standard output.", "FILE", Path("-"))
_SEED = Option("seed", int, "The same seed gives the same graph.", "N", 0)
_CORPUS = Option("corpus", Path, "A recorded corpus, instead of the shipped one.", "FILE")
_BACKEND = _among(DEVICE, "backend")

_command("recommend.recommend", "Find the best configuration of each algorithm for a graph.",
    _GRAPH, _CANDIDATES, _JSON,
    Option("program", Path, "Tune your own program, which this TOML file describes.", "FILE"),
    Option("max_error", float, "Exit with 3 if a selection error is over X; 0.1 is 10%.", "X"),
    Option("output", Path, "Save the profile here.", "FILE"),
    Option("verbose", bool, "Give each choice in detail.", default=False),
    *TUNING, *shared.SERVICE, *shared.INSTANT, *ENDS, *_PARAMETERS, *DEVICE, *READING)

_command("run.run",
    "Run one algorithm and write its result as a table, most often of `vertex,value` rows.",
    Option("algorithm", str, f"{ALGORITHM_NAMES}.", "NAME", REQUIRED),
    Option("output", Path,
        "CSV, or by its suffix TSV, Parquet or compressed; - is standard output.",
        "FILE", REQUIRED),
    _GRAPH, *_CHOICE, _CANDIDATES,
    Option("source", str, "A vertex to start from; of largest degree by default.", "ID",
        repeatable=True),
    Option("vector", Path,
        "SpMV's vector (ones by default) or PageRank's jumps, as `vertex,value` rows.", "FILE"),
    Option("verify", bool, "Check the result on the CPU before writing it.", default=False),
    Option("unreached", str, "Give an unreached vertex inf, an empty cell or no row.",
        "inf|empty|skip", "inf"),
    Option("exact_ids", bool, "Put no ' before names that a spreadsheet would run.", default=False),
    shared.STRICT, shared.TUNE, WITHOUT, *ENDS, *_PARAMETERS, *DEVICE, *READING,
    from_profile=_OF_JOB)

_command("check.check",
    "Race a profile's choices on today's graph. Exit with 3 if one no longer holds.",
    Option("profile", Path, "A profile, or its pin.", "FILE", REQUIRED),
    Option("max_error", float, "How much a choice may lose; 0.1, or 10%, by default.", "X"),
    Option("instant", bool, "Run nothing; judge by the drift in traits alone.", default=False),
    _GRAPH, _ALGORITHMS, _CANDIDATES, _JSON,
    *_among(TUNING, "sources", "budget"), WITHOUT, *ENDS, *DEVICE, *READING,
    from_profile=_OF_READING)

_command("sweep.sweep", "Tune many graphs, on this machine's devices or on a Dask cluster.",
    Argument("graphs", Path, "Graph files.", "GRAPH", REQUIRED, repeatable=True),
    Option("output", Path, "The folder of profiles; the same command resumes.", "DIR", REQUIRED),
    Option("scheduler", str, "A Dask scheduler; by default, this machine works.", "ADDRESS"),
    *TUNING, *_PARAMETERS, *_BACKEND, *_among(DEVICE, "device_memory", "memory", "managed"),
    *READING)

_command("characterize.characterize",
    "Show a workload's rounds, useful lanes and split of time, and the past ones like it.",
    Argument("inputs", Path,
        "A graph, with --algorithm. Or profiles, and folders of them, to compare.",
        "GRAPH | PROFILE...", REQUIRED, repeatable=True),
    Option("algorithm", str, "The one to run; any that `run` takes.", "NAME"),
    Option("source", str, "The vertex to start from; of largest degree by default.", "ID"),
    Option("output", Path, "Also write the JSON to this file.", "FILE"),
    Option("report", Path, "Also write an HTML page with charts.", "FILE"),
    Option("others", bool, "Name this machine's past workloads. By default all but --report does.",
        spelling="--others/--no-others"),
    *_CHOICE, _JSON, *(one for one in _PARAMETERS if not one.of_query), WITHOUT, *DEVICE, *READING,
    from_profile=_OF_JOB)

_command("sharing.report", "Write a profile up as one HTML page with charts.",
    _PROFILE, Option("output", Path, _OUTPUT.help, "FILE", REQUIRED),
    Option("others", bool, "Compare with this machine's past workloads, by name.", default=False,
        spelling="--others/--no-others"))

_command("sharing.export", "Write a profile in a format that other programs read.",
    Option("format", str,
        "t4 is Kernel Tuner's format; a pin is a short profile for version control.",
        "csv|markdown|t4|shell|pin", REQUIRED),
    _PROFILE, _OUTPUT)

_command("sharing.compare",
    "Set profiles or sweeps side by side, with means and maxima across graphs.",
    Argument("inputs", Path, "Profiles, or folders from `sweep`.", "A B ...", REQUIRED,
        repeatable=True),
    Option("format", str, "By default, as --output's suffix.", "text|csv|markdown|html"),
    Option("price", str, "Add each workload's cost, as at 2.5/h, 0.15/kWh or H200=3.5/h.",
        "[CARD=]X[/h|/kWh]", repeatable=True),
    _OUTPUT)

_command("listings.import_",
    "Add profiles to `history`, and their validated runs to what `train` learns from.",
    Argument("profiles", Path, "Profiles from any machine.", "PROFILE...", REQUIRED,
        repeatable=True))

_command("graphs.info", "Show a graph's format, counts and features.", _GRAPH, _JSON, *READING)

_command("graphs.convert", "Write a graph in another format. graph.bin is the quickest to open.",
    _GRAPH, *_NEW_GRAPH,
    Option("order", str,
        "Also store the arcs in order of degree, community or level; given stores none.", "NAME"),
    *READING, *shared.BUILDING)

_command("graphs.generate", "Make a synthetic graph.",
    Argument("kind", str, "kron, urand, grid, mesh or smallworld.", "KIND", REQUIRED),
    Option("scale", int, "The graph has 2^SCALE vertices.", "SCALE", REQUIRED),
    Option("degree", int, "Edges drawn a vertex; not for grid or mesh.", "N", 16),
    *_NEW_GRAPH, _SEED, *_among(READING, "directed", "drop_loops", "random_weights"))

_command("graphs.sample", "Write the subgraph among a share of the vertices, under their own ids.",
    Option("fraction", float, "The share of the vertices.", "F", 0.05,
        spelling="--sample-fraction --fraction"),
    Option("sampler", str, "How to choose them.", "NAME", "thesis"),
    Option("source", str, "A vertex that must be in the sample.", "ID", repeatable=True),
    _GRAPH, *_NEW_GRAPH, _SEED, *READING)

_command("listings.configs",
    "List the standard configurations, likeliest winners first, or explain one. Needs no GPU.",
    Argument("name", str, "A configuration or an alias to explain."), _ALGORITHMS, *_BACKEND, _JSON)

_command("listings.history", "List past recommendations and their selection errors, oldest first.",
    _JSON)

_command("doctor.doctor",
    "Say what this machine can run and measure, and how to get what is missing.",
    Argument("architectures", str, "For --compile, such as sm_86; this machine's GPUs by default.",
        "[ARCH]...", repeatable=True),
    Option("compile", bool, "Compile every CUDA module instead. ARCH needs no GPU.", default=False),
    Option("types", str, "For --compile: all, or each file once in its narrow or its wide types.",
        "WHICH"))

_command("learning.train", "Refit the model with your validated runs, for recommend to use.",
    *_BACKEND, _CORPUS, Option("output", Path, "Save the model here, and do not use it.", "FILE"))

_command("learning.evaluate", "Score the model on recorded graphs that it was not trained on.",
    Option("backend", str, "Whose shipped corpus. Neither needs a GPU.", "cuda|cpu", "cuda"),
    Option("families", str,
        "Score every family, those for comparing variants, or the fifth set aside.",
        "all|development|set-aside", "all"),
    _CORPUS, _JSON)
# fmt: on
