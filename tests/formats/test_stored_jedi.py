"""Files that the first release's `testbed jedi` wrote. Never write them again. The keys guard nothing."""

import shutil
from pathlib import Path

import pytest

from testbed.schemes.jedi.command import jedi as commands

CONTENT = "21.5 °C\n".encode() + bytes(range(256))


@pytest.fixture
def jedi(tmp_path, monkeypatch, capsys):
    def run(line):
        commands.main(line.split(), standalone_mode=False)
        return capsys.readouterr().out

    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("jedi-1"), tmp_path / "files"))
    return run


@pytest.mark.parametrize("keys", ["site.keys", "alice.keys"])
@pytest.mark.parametrize(
    ("file", "said"), [("signed.sealed", "09:00Z, signed"), ("unsigned.sealed", "10:00Z, not signed")]
)
def test_a_sealed_file_opens_whole(jedi, keys, file, said):
    assert f"site/floor1/room3/temp at 2025-01-06T{said}" in jedi(f"decrypt {file} --keys {keys} --out out")
    assert Path("out").read_bytes() == CONTENT


def test_the_key_files_still_verify_sign_delegate_and_change(jedi):
    assert "signed for site/floor1/room3/temp" in jedi("verify signed.sealed --public site.public")
    assert "2025-01-06T09:00Z until 2025-01-06T11:00Z; leaves 0-1" in jedi("show alice.keys")
    jedi("accept alice.keys sensor.keys")
    Path("new").write_bytes(b"22 C")
    jedi(
        "encrypt new site/floor1/a/temp --at 2025-01-06T09:00 --public site.public --sign alice.keys --out s"
    )
    jedi("delegate alice.keys site/floor1/a/* --leaves 1 --out bob.keys")
    jedi("decrypt s --keys bob.keys --out opened")
    assert Path("opened").read_bytes() == b"22 C"
    jedi("forget alice.keys --before 2025-01-06T10:00")
    jedi("decrypt unsigned.sealed --keys alice.keys --out out")
    assert Path("out").read_bytes() == CONTENT
