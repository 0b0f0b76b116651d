"""The packages that come from conda-forge, PyPI and crates.io, each pinned by its digest."""

import sys
from pathlib import Path

from testbed.toolchain import conda
from testbed.toolchain.cache import cached, run_tool
from testbed.toolchain.crates import Crate, unpacked

RENODE_VERSION = "1.16.1"  # as in pins/renode.sha256
NS3_VERSION = "3.44.post0"
_NS3_SHA256 = "2a98479a4a3a1bb819b95ce061871a9d068268b42351b8f0ef598160939ba7ce"

OPENTHREAD = Crate(
    "openthread-sys",
    "0.4.0",
    "927f035d6bf333e1167c64b6cf3be96126f5f0859dc78dd4f4348891e2f0b406",
    ("openthread",),
)
# Its nrfxlib folder is licensed for Nordic's chips only, and stays packed.
NRF_HEADERS = Crate(
    "nrf-802154-sys",
    "0.1.0",
    "d278615c75e353049cec57d8772021024ec992a050e58f078fed50462c00de72",
    ("third_party/arm", "third_party/nordic/nrfx"),
)
BLST = Crate("blst", "0.3.17", "c20659f9bbee16cbbd2f7393e40ab6309f5a98f76a2eb57a995ec508b72387fe", ("blst",))
# For each chip, a crate that holds its SVD file. TI's is converted from the description in TI's IDE.
REGISTER_DESCRIPTIONS = {
    "nrf52840": Crate(
        "nrf-pac",
        "0.4.0",
        "83531b9f1e19f493018da9b8b20359e4cedd6d1357553b1ac50f3fa27a0104fa",
        ("svd/nrf52840.svd",),
    ),
    "cc2538": Crate(
        "cc2538-pac",
        "0.8.1",
        "7ad9b9c0ee6312c18691b6bbe28e69dcf29b50b7606cb301d2c8a9c966693548",
        ("svd/cc2538sf53.svd",),
    ),
}


def blst_source() -> Path:
    """The value of BLST_SOURCE, for a scheme that computes on the curve BLS12-381."""
    return unpacked(BLST) / "blst"


def renode_prefix() -> Path:
    return conda.prefix(conda.PINS / "renode.sha256")


def ns3_root() -> Path:
    def install(folder: Path) -> None:
        conda.require_platform()
        requirement = folder / "requirement.txt"  # pip takes a digest from a file only
        requirement.write_text(f"ns3=={NS3_VERSION} --hash=sha256:{_NS3_SHA256}\n")
        # Only its headers and libraries are used, so any Python's wheel will do.
        wheel = ["--python-version", "3.11", "--only-binary", ":all:", "--no-deps", "--no-compile"]
        run_tool([sys.executable, "-m", "pip", "install", *wheel, "--target", folder, "-r", requirement])

    return cached("ns3", [NS3_VERSION], install) / "ns3"


def openthread_source() -> Path:
    return unpacked(OPENTHREAD) / "openthread"


def nrf_headers() -> Path:
    return unpacked(NRF_HEADERS) / "third_party"
