"""The order of the EUI-64's words in the information page."""

from chip.bench import FIRMWARE, Image
from support.runs import run


def build(folder, greeting):
    folder.mkdir()
    options = [f'-DGREETING="{greeting} "']
    return Image(folder, ["cc2538/address.c"], FIRMWARE / "cc2538/bench.ld", options, "cc2538").path


def test_the_upper_word_is_first_unless_contiki_would_misread_it(tmp_path):
    plain, contiki = build(tmp_path / "plain", "Hello"), build(tmp_path / "contiki", "Starting Contiki-NG")
    scenario = f"""
duration: 10ms
warmup: 0s
drain: 0s
nodes:
  plain: {{id: 258, position: [0, 0], firmware: {{image: {plain}, chip: cc2538}}}}
  contiki: {{id: 259, position: [1, 0], firmware: {{image: {contiki}, chip: cc2538}}}}
  ti: {{eui64: "00:12:4b:00:01:02:03:04", position: [2, 0], firmware: {{image: {contiki}, chip: cc2538}}}}
"""
    result = run(tmp_path, scenario)
    words = {name: result.log(name).split()[-1] for name in result.summary["nodes"]}
    assert words == {"plain": "0200000000000102", "contiki": "0000010302000000", "ti": "00124b0001020304"}
