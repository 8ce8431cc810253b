"""`ontosim warm-up`: compile every kernel ahead of time."""

import click

from ontosim._core.jit.warm_up import compile_all_kernels
from ontosim.cli.messages import print_message


@click.command("warm-up")
def command() -> None:
    """Compile all inner loops now, such as in a container image.

    Later runs never pause to compile, even with a read-only cache or on another CPU of the same architecture.
    The code goes to ONTOSIM_CACHE_DIR if that is set, and otherwise beside the installed package.
    """
    kernel_count, directory = compile_all_kernels()
    print_message(f"{kernel_count} compiled kernels are in {directory}.")
