"""`testbed doctor`"""

import shutil

import click

from testbed.errors import SetupError
from testbed.schemes.jedi.build import host_library
from testbed.toolchain import builds, renode_host, system


@click.command()
@click.option("--install", is_flag=True, help="Install missing system packages too, through sudo if need be.")
def doctor(install: bool) -> None:
    """Check the set-up, and download and build what is missing."""
    if missing := system.missing_packages():
        if not install:
            raise SetupError(
                f"system packages are missing. Add --install, or: apt-get install {' '.join(missing)}"
            )
        system.install(missing)
    versions = builds.versions()
    for title, build in (
        (f"the air, on ns-3 {versions['ns-3']}", builds.air),
        (f"the host for Renode {versions['renode']}", renode_host.program),
        ("the host for native nodes", builds.native_host),
        ("the JEDI library", host_library),
        ("the native firmware", lambda: builds.firmware(None, "native")),
    ):
        build()
        click.echo(f"ready: {title}")
    click.echo(f"ready: the nRF52840 firmware, {builds.firmware()}")
    if not shutil.which("tshark"):
        click.echo("optional: tshark is not installed. It reads captures, and the tests use it.")
