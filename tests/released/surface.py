"""Compares what a release stored or offered with what there is today."""

import typer.main

from eegraph_tune.cli.commands import app


def holds(found, stored):
    """Whether all of the stored JSON is in what was found, which may have more keys."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], part) for key, part in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


def lost_flags(released):
    """Each released command and flag that is no longer offered."""
    commands = typer.main.get_command(app).commands
    return [
        (name, flag)
        for name, flags in released.items()
        for flag in flags.split()
        if not any(flag in one.opts + one.secondary_opts for one in commands[name].params)
    ]
