"""`testbed jedi`"""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import click

from testbed.bounded_files import read_bounded
from testbed.errors import InputError
from testbed.schemes.jedi.crypto import KeyStore, Purpose, envelope, files, hour_of, keyfile
from testbed.schemes.jedi.crypto.periods import ALL_TIME, check_hour, format_hour, time_of
from testbed.schemes.jedi.crypto.subtrees import MAX_TREE_DEPTH, format_leaves
from testbed.schemes.jedi.crypto.wkdibe import Key

_FILE = click.Path(dir_okay=False, path_type=Path)
_out = click.option("--out", type=_FILE, required=True, help="The file to create. It must not exist.")
_public = click.option(
    "--public", type=_FILE, required=True, help="The authority's public file, or any key file from it."
)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _hour(text: str | None, *, is_boundary: bool = True) -> int:
    """Without a text, the present hour."""
    try:
        time = datetime.now(UTC) if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a time such as 2025-01-06T09:00") from None
    check_hour(hour := hour_of(time))
    if text and is_boundary and time_of(hour) != time.replace(tzinfo=time.tzinfo or UTC):
        raise InputError(f"{text} is not a whole hour in UTC, and keys last for whole hours")
    return hour


def _leaves(text: str) -> range:
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)):
        raise InputError(f"{text!r} is not a leaf or a range of leaves, such as 16-31")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _joined(ranges: Iterable[range]) -> list[range]:
    joined: list[range] = []
    for span in sorted(ranges, key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return joined


def _describe(keys: list[Key], tree_depth: int) -> str:
    times = ", ".join(
        "all time"
        if hours == ALL_TIME.hours
        else f"{format_hour(hours.start)} until {format_hour(hours.stop)}"
        for hours in _joined(key.pattern.period.hours for key in keys)
    )
    leaves = _joined(
        key.pattern.subtree.leaves(tree_depth) for key in keys if key.owns_subtree and tree_depth
    )
    return f"{times}; leaves {', '.join(map(format_leaves, leaves))}" if leaves else times


def _show(path: Path, store: KeyStore) -> None:
    click.echo(f"{path}: {_count(len(store.keys), 'key')} of authority {store.params.fingerprint.hex()}")
    groups = defaultdict(list)
    for key in store.keys:
        groups[key.pattern.purpose, key.pattern.uri].append(key)
    for (purpose, uri), keys in groups.items():
        verb = "read and sign" if purpose == Purpose.ANY else purpose.name.lower()
        click.echo(f"  {verb} {uri}: {_describe(keys, store.params.tree_depth)}")


def _open(file: Path, store: KeyStore) -> envelope.Envelope:
    data = read_bounded(file, envelope.MAX_ENVELOPE_BYTES)
    with files.about(file):
        return envelope.Envelope.read(data, store.params)


def _address(opened: envelope.Envelope) -> str:
    return f"{opened.wrapped.uri} at {format_hour(opened.wrapped.hour)}"


@click.group()
def jedi() -> None:
    """Manage JEDI keys, and encrypt, decrypt and verify files. Times without a zone are in UTC."""


@jedi.command()
@_out
@click.option("--public", type=_FILE, required=True, help="The file to create for the public parameters.")
@click.option(
    "--revocation-depth",
    type=click.IntRange(0, MAX_TREE_DEPTH),
    default=0,
    help="Give grants 2^N leaves to share, so that they can be revoked before they expire.",
)
def setup(out: Path, public: Path, revocation_depth: int) -> None:
    """Set up an authority. Its key file covers every URI and time."""
    files.require_absent(out)
    store = KeyStore.new_authority(revocation_depth)
    files.create(public, keyfile.encode(KeyStore(store.params)), is_secret=False)
    try:
        files.create(out, keyfile.encode(store), is_secret=True)
    except InputError:
        public.unlink()
        raise
    _show(out, store)


@jedi.command()
@click.argument("keys", type=_FILE)
@click.argument("uri")
@_out
@click.option(
    "--from", "start", metavar="TIME", help="The first hour. With --until, the default is this hour."
)
@click.option("--until", metavar="TIME", help="When it expires. The default is all of the granter's time.")
@click.option("--leaves", metavar="FIRST-LAST", help="Those of the granter's leaves that revoke this grant.")
@click.option("--sign", is_flag=True, help="Grant signing, in place of reading.")
def delegate(
    keys: Path, uri: str, out: Path, start: str | None, until: str | None, leaves: str | None, sign: bool
) -> None:
    """Grant a part of what KEYS covers. URI may hold `+` for a component, and end in `*`."""
    files.require_absent(out)
    if start is not None and until is None:
        raise InputError("--from needs --until")
    store = files.load_store(keys)
    if store.params.tree_depth and not sign and leaves is None:
        raise InputError(
            f"this authority revokes by leaves, so add --leaves. `testbed jedi show {keys}` lists them"
        )
    grant = store.delegate(
        uri,
        None if until is None else range(_hour(start), _hour(until)),
        leaves=None if leaves is None else _leaves(leaves),
        purpose=Purpose.SIGN if sign else Purpose.READ,
    )
    files.create(out, keyfile.encode(grant), is_secret=True)
    _show(out, grant)


@jedi.command()
@click.argument("keys", type=_FILE)
@click.argument("grant", type=_FILE)
def accept(keys: Path, grant: Path) -> None:
    """Check the keys in GRANT, and add them to KEYS."""
    granted = files.load_store(grant)

    def with_grant(store: KeyStore) -> KeyStore:
        if not store.keys:
            raise InputError(f"{keys} holds no key, so it may be a public file. Use {grant} as your key file")
        with files.about(grant):
            return store.accept(granted)

    _show(keys, files.change_store(keys, with_grant))


@jedi.command()
@click.argument("keys", type=_FILE)
@click.option("--before", metavar="TIME", required=True, help="The first hour to keep.")
def forget(keys: Path, before: str) -> None:
    """Change KEYS for good, so that a thief of it cannot read the past."""

    def without_past(store: KeyStore) -> KeyStore:
        if not (kept := store.forget_before(_hour(before))).keys:
            raise InputError(f"no key of {keys} lasts beyond {before}. Remove the file if you mean that")
        return kept

    _show(keys, files.change_store(keys, without_past))


@jedi.command()
@click.argument("keys", type=_FILE)
def show(keys: Path) -> None:
    """List what KEYS covers."""
    _show(keys, files.load_store(keys))


@jedi.command()
@click.argument("file", type=_FILE)
@click.argument("uri")
@_public
@_out
@click.option("--at", metavar="TIME", help="The file's time. The default is now.")
@click.option("--sign", "signers", type=_FILE, help="Sign it anonymously, with this key file.")
@click.option(
    "--revoke", multiple=True, metavar="FIRST-LAST", help="Shut these leaves out. It can be repeated."
)
def encrypt(
    file: Path,
    uri: str,
    public: Path,
    out: Path,
    at: str | None,
    signers: Path | None,
    revoke: tuple[str, ...],
) -> None:
    """Encrypt FILE to URI and an hour. It takes no secret key."""
    files.require_absent(out)
    params, hour = files.load_store(public).params, _hour(at, is_boundary=False)
    content, revoked = read_bounded(file, envelope.MAX_CONTENT_BYTES), [_leaves(text) for text in revoke]
    data = envelope.encrypt(
        content, params, uri, hour, revoked, files.load_store(signers) if signers else None
    )
    files.create(out, data, is_secret=False)
    written = envelope.Envelope.read(data, params)
    cost = f"{_count(len(written.wrapped.ciphertexts), 'ciphertext')}, {len(data) - len(content)} bytes added"
    click.echo(f"{out}: {_address(written)}, {'signed, ' * written.is_signed}{cost}")


@jedi.command()
@click.argument("file", type=_FILE)
@click.option("--keys", type=_FILE, required=True, help="The reader's key file.")
@_out
def decrypt(file: Path, keys: Path, out: Path) -> None:
    """Decrypt FILE, and check its signature if it has one."""
    files.require_absent(out)
    store = files.load_store(keys)
    opened = _open(file, store)
    with files.about(file):
        content = opened.decrypt(store)
    files.create(out, content, is_secret=True)
    click.echo(f"{out}: {_address(opened)}, {'signed' if opened.is_signed else 'not signed'}")


@jedi.command()
@click.argument("file", type=_FILE)
@_public
def verify(file: Path, public: Path) -> None:
    """Check that FILE was signed by someone who may sign for its URI and hour."""
    opened = _open(file, files.load_store(public))
    if not opened.is_signed:
        raise InputError(f"{file}: it has no signature")
    click.echo(f"{file}: signed for {_address(opened)}")
