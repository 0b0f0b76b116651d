"""ELF, Intel HEX, UF2 and raw binaries, alone and together, and an update over the air."""

import re

import pytest
from chip.bench import Image
from support.forked import command
from support.image_files import converted, uf2
from support.runs import run, write_scenario

from testbed.errors import InputError
from testbed.scenario import dump_scenario, load_scenario
from testbed.scenario.model.firmware import ImageFile, ImageFirmware
from testbed.simulation.images import Files, describe_address, program

pytestmark = pytest.mark.xdist_group("image formats")

APPLICATION = 0x8000
# With pages of 64 KiB, the linker starts an application's segment at 0, on top of its boot loader.
AS_APPLICATION = (f"-Wl,--section-start=.text={APPLICATION:#x}", "-Wl,-z,max-page-size=0x10000")
PARTS = {
    "boot": ("boot", "", "-DNAMES_APPLICATION", "-Wl,--section-start=.uicr=0x10001014"),
    "old": ("download", "1", *AS_APPLICATION),
    "new": ("download", "2", *AS_APPLICATION),
    "server": ("serve", ""),
}
UPDATE = """
duration: 400ms
warmup: 0s
drain: 0s
nodes:
  lamp: {position: [0, 0], firmware: {image: [boot.hex, old.uf2], chip: nrf52840}}
  depot: {position: [5, 0], firmware: {image: [server.elf, {file: new.bin, at: 0xC0000}], chip: nrf52840}}
events: [{at: 330ms, power_off: lamp, for: 20ms}]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for name, (reset, version, *options) in PARTS.items():
        options += [f"-DRESET={reset}", f'-DVERSION="{version}"', f"-Wl,-e,{reset}"]
        elf = Image(folder, ["update.c"], options=options).path.rename(folder / f"{name}.elf")
        converted(elf, folder / f"{name}.hex")
        raw = converted(elf, folder / f"{name}.bin", "-j.text").read_bytes()
        (folder / f"{name}.uf2").write_bytes(uf2(raw, APPLICATION if AS_APPLICATION[0] in options else 0))
    return folder


def programmed(*files, chip="nrf52840"):
    """Each is a path, or a path and its address."""
    files = tuple(ImageFile(*file) if isinstance(file, tuple) else ImageFile(file) for file in files)
    return program(ImageFirmware(files, chip))


def refusal(*files, chip="nrf52840"):
    with pytest.raises(InputError) as refused:
        programmed(*files, chip=chip)
    return str(refused.value)


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def test_every_format_gives_the_same_chip(folder):
    boot, old = ((folder / f"{name}.bin").read_bytes() for name in ("boot", "old"))
    applications = [*(folder / f"old.{end}" for end in ("elf", "hex", "uf2")), (folder / "old.bin", 0x8000)]
    (chip,) = {
        programmed(folder / first, last) for first in ("boot.elf", "boot.hex") for last in applications
    }
    assert chip.flash == boot.ljust(APPLICATION, b"\xff") + old
    assert chip.settings == b"\xff" * 0x14 + APPLICATION.to_bytes(4, "little")
    assert chip.occupied_bytes == len(boot) + len(old)


def test_a_cc2538_image_occupies_its_code_and_its_cca(tmp_path, build_cc2538):
    elf = build_cc2538("drift.c").path
    code_bytes = converted(elf, tmp_path / "code.bin", "-j.text").stat().st_size
    raw = converted(elf, tmp_path / "all.bin", "--gap-fill=0xff")
    chips = [programmed(f, chip="cc2538") for f in (elf, converted(elf, tmp_path / "a.hex"), (raw, 0x200000))]
    assert {chip.flash for chip in chips} == {raw.read_bytes()}
    assert [chip.occupied_bytes for chip in chips] == [code_bytes + 12] * 2 + [
        pytest.approx(code_bytes + 8, abs=3)
    ]
    assert "nothing at 0x27ffdc" in refusal((tmp_path / "code.bin", 0x200000), chip="cc2538")
    cca = converted(elf, tmp_path / "cca.hex", "-j.cca")
    assert "nothing at 0x200000, where the CC2538 boots" in refusal(cca, chip="cc2538")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.lower().rstrip(),
        lambda text: "\ufeff" + text,
        lambda text: "\n# release 1.2\n" + text.replace("\n", " \n\n") + "\x1a",
    ],
)
def test_a_hex_file_may_be_saved_in_any_way_and_under_any_name(tmp_path, folder, change):
    other = saved(tmp_path / "boot.bin", change((folder / "boot.hex").read_text()))
    assert programmed(other) == programmed(folder / "boot.hex")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            [":0100000001FE", ":0100010002FD", ":00000001FF"],
            ":2: bad checksum: the record ends in FD, but its",
        ),
        ([":0100000001FE", "", ":0100010002FC", ""], ":3: the file is cut short"),
        ([":0100000001FE", ":01000100FC", ":00000001FF"], ":2: the record has 11 characters"),
        ([":0100000001FE", "0100010002FC", ":00000001FF"], ":2: not an Intel HEX record"),
        ([":00000001FF", ":0100000001FE"], ":2: the file goes on after its end record in line 1"),
        ([":00000006FA"], ":1: Intel HEX has no record of type 06"),
        ([":0100000001FE", ":0100000002FD", ":00000001FF"], " overlaps itself"),
        ([":020000040010EA", ":0100000001FE", ":00000001FF"], " loads 1 bytes at 0x100000, outside the nRF"),
        ([":00000001FF"], " puts nothing into flash"),
    ],
)
def test_a_bad_hex_file_is_refused(tmp_path, lines, cause):
    assert f"a.hex{cause}" in refusal(saved(tmp_path / "a.hex", "\r\n".join(lines)))


def test_a_uf2_file_gives_only_the_blocks_for_this_chips_flash(tmp_path):
    ours, others = uf2(b"ours" * 100, 0), uf2(b"else" * 100, 0, family=0xE48BFF56)
    mixed = saved(tmp_path / "a.uf2", others + uf2(b"note", 0, flags=1) + ours)
    assert programmed(mixed).flash == b"ours" * 100
    assert programmed(saved(mixed, uf2(b"bare", 0, family=0, flags=0))).flash == b"bare"
    assert "another chip: its UF2 family is 0xe48bff56" in refusal(saved(mixed, others))
    assert "another chip" in refusal(saved(mixed, ours), chip="cc2538")
    assert "it has 1 of its 2 UF2 blocks" in refusal(saved(mixed, ours[:512]))
    assert "cut short, in its UF2 block 2" in refusal(saved(mixed, ours[:600]))
    assert "block 2 is damaged" in refusal(saved(mixed, ours[:-1] + b"?"))


def test_files_that_do_not_go_together_are_refused(tmp_path, folder):
    boot, raw = folder / "boot.hex", saved(tmp_path / "small.bin", bytes(16))
    assert f"{boot} and {raw} overlap, from 0x20 to 0x2f" in refusal((raw, 0x20), boot)
    assert "overlap, from 0x10001014 to 0x10001017" in refusal(boot, (raw, 0x10001014))
    same = saved(tmp_path / "same.bin", APPLICATION.to_bytes(4, "little"))
    assert programmed(boot, (same, 0x10001014)) == programmed(boot)
    assert "{file: small.bin, at: 0x0}" in refusal(raw)
    assert "takes no `at`" in refusal((boot, 0))
    assert "outside the nRF52840's flash" in refusal(boot, (raw, 0xFFFF8))
    assert re.search("nothing at 0x0.*starts at 0x8000.*needs its boot loader", refusal(folder / "old.elf"))


def test_check_refuses_them_too(folder):
    alone = f"nodes.lamp.firmware.image=[{{file: {folder / 'old.bin'}, at: 0x8000}}]"
    done = command("check", write_scenario(folder, UPDATE), "--set", alone)
    assert (done.returncode, "needs its boot loader" in done.stderr) == (2, True)


def test_a_list_of_files_is_dumped_as_it_was_read(tmp_path, folder):
    scenario = load_scenario(write_scenario(folder, UPDATE))
    assert load_scenario(write_scenario(tmp_path, dump_scenario(scenario))).nodes == scenario.nodes


def test_an_address_is_named_by_the_elf_that_holds_it(folder):
    address = int.from_bytes((folder / "old.bin").read_bytes()[4:8], "little") - 1
    places = [
        describe_address(Files(tuple(folder / name for name in names)), address)
        for names in (("boot.elf", "old.elf"), ("boot.elf", "old.hex"), ("boot.hex", "old.hex"))
    ]
    assert places == [
        f"download ({address:#x})",
        f"no known function ({address:#x})",
        f"the code at {address:#x}",
    ]


def test_an_update_over_the_air_is_written_booted_and_kept(tmp_path, folder):
    result = run(tmp_path, write_scenario(folder, UPDATE))
    lines = [line.split(" ", 1)[1] for line in result.log("lamp").splitlines()]
    assert lines == ["version 1", "installed", "version 2", "[power off]", "[power on]", "version 2"]
    sizes = [(folder / name).stat().st_size for name in ("boot.bin", "old.bin")]
    assert result.summary["nodes"]["lamp"]["flash_bytes"] == sum(sizes)
    copies = {path.name for path in (result.folder / "inputs").iterdir()}
    assert copies == {"boot.hex", "old.uf2", "server.elf", "new.bin"}
    again = run(tmp_path / "again", result.folder / "scenario.yaml")
    assert (again.capture, again.log("lamp")) == (result.capture, result.log("lamp"))
