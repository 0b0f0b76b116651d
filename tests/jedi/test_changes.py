"""Commands that change one key file at the same time."""

from concurrent.futures import ThreadPoolExecutor

from jedi.support import NOON, opens, publish

from testbed.schemes.jedi.command import jedi
from testbed.schemes.jedi.crypto import files, keyfile


def test_no_grant_is_lost_and_no_forgotten_key_comes_back(authority, tmp_path):
    def write(name, hours):
        (tmp_path / name).write_bytes(keyfile.encode(authority.delegate(f"site/{name}", hours)))
        return tmp_path / name

    keys, link = write("own", range(NOON - 12, NOON + 12)), tmp_path / "link"
    link.symlink_to(keys)
    grants = [write(f"grant{number}", range(NOON, NOON + 2)) for number in range(6)]
    commands = [["accept", name, grant] for name, grant in zip([keys, link] * 3, grants, strict=True)]
    commands.insert(2, ["forget", keys, "--before", "2025-01-06T12:00"])
    commands.insert(4, ["forget", link, "--before", "2025-01-06T06:00"])
    commands.insert(5, ["show", keys])
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda words: jedi.main(list(map(str, words)), standalone_mode=False), commands))

    store = files.load_store(keys)
    for path in (keys, *grants):
        assert opens(store, publish(authority.params, f"site/{path.name}")), path.name
    assert not opens(store, publish(authority.params, "site/own", NOON - 1))
    assert link.is_symlink()
    assert set(tmp_path.iterdir()) == {keys, link, *grants}
