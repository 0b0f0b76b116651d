"""The commands that schemes and services bring, each under its own name."""

import click

from testbed.errors import SetupError


def names() -> list[str]:
    from testbed.plugins import GROUPS  # slow to load, and the built-in commands have no need of it

    return [name for group in GROUPS for name in group.names()]


def named(name: str) -> click.Command | None:
    from testbed.plugins import GROUPS, Extension

    try:
        plugins = [group[name] for group in GROUPS if name in group.names()]
        commands: list[click.Command] = []
        for plugin in plugins:
            with plugin.blamed():
                commands += filter(None, [plugin.load(Extension).command()])
        if len(commands) > 1:
            raise SetupError(f"{' and '.join(map(str, plugins))} each have the command {name}")
    except SetupError as error:
        return _failing(name, error)
    return next(iter(commands), None)


def _failing(name: str, error: SetupError) -> click.Command:
    """It fails only when it is called, so that `testbed --help` still lists the others."""

    @click.command(name, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("_arguments", nargs=-1)
    def fail(_arguments: tuple[str, ...]) -> None:
        """Its package is broken. Call it to see why."""
        raise error

    return fail
