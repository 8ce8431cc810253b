"""The command group, and the mapping from exceptions to messages and exit statuses."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from ontosim import __version__
from ontosim._core.files import reset_protected_inputs
from ontosim.cli.messages import print_message, print_warnings
from ontosim.cli.options.columns import add_column_option
from ontosim.errors import OntosimError

# Each name is a lazily imported module that defines a click command called `command`.
COMMANDS = (
    *(
        "info",
        "find",
        "resolve",
        "ground",
        "compare",
        "similar",
        "matrix",
        "rank",
        "enrich",
        "cluster",
        "learn",
        "match",
        "discover",
    ),
    *("serve", "evaluate", "tune", "convert", "measures", "warm-up"),
)

# The exit statuses of a process terminated by SIGINT and by SIGPIPE.
_EXIT_INTERRUPTED, _EXIT_BROKEN_PIPE = 130, 141

# The environment variable with which click's shell scripts request completions.
_COMPLETION_VARIABLE = "_ONTOSIM_COMPLETE"


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f"ontosim.cli.commands.{cmd_name.replace('-', '_')}").command
            add_column_option(command)
            return command
        if ctx.resilient_parsing:  # The shell is completing a word.
            return None
        ctx.fail(f"Unknown command {cmd_name!r}. The commands are {', '.join(COMMANDS)}.")


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="ontosim %(version)s")
def group() -> None:
    """How alike are these concepts? Semantic similarity for any ontology.

    \b
    Try it on the example that comes with it:
      ontosim similar example:health Dentist
      ontosim compare example:health Dentist Orthodontist
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        from ontosim.cli.completion import complete

        return complete(group, _COMPLETION_VARIABLE, instruction)
    reset_protected_inputs()
    try:
        with print_warnings(), group.make_context("ontosim", list(arguments) or ["-h"]) as context:
            group.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    except click.UsageError as error:
        print_message(f"Error: {error.format_message()}")
        print_message(f"See `{error.ctx.command_path if error.ctx else 'ontosim'} --help`.")
        return error.exit_code
    except OntosimError as error:
        print_message(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        print_message("Interrupted.")
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        _discard_standard_output()
        return _EXIT_BROKEN_PIPE
    except MemoryError:
        print_message("Error: Out of memory. Select fewer concepts (--under, --subset, --concepts) or fewer results.")
        return 1
    except OSError as error:
        _discard_standard_output()
        print_message(f"Error: {error}. Check the free disk space and the write permissions.")
        return 1
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        print_message(f"Error: ontosim failed unexpectedly ({type(error).__name__}: {error}).")
        print_message("Run it again with PYTHONDEVMODE=1 for details to put in a bug report.")
        return 1
    finally:
        reset_protected_inputs()  # What a finished command has read must not block its caller's later writes.
    return 0


def _discard_standard_output() -> None:
    """Redirect stdout to the null device, because the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
