"""The `buildfix` command."""

from __future__ import annotations

import click

from buildfix import __version__
from buildfix.cli.build import build
from buildfix.cli.doctor import doctor
from buildfix.cli.flags import flags
from buildfix.cli.gen import gen


@click.group(
    commands=[build, doctor, flags, gen], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__)
def app() -> None:
    """Build custom ops against the PyTorch, TensorFlow, Paddle or JAX that is installed.

    \b
    Examples:
      buildfix build my_op.cpp
      buildfix build my_project --python .venv
      buildfix gen cmake
      buildfix doctor
    """
