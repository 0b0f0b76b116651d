"""A key opens exactly what it covers."""

from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jedi.support import NOON, URI, examples, opens, opens_by_force, publish

from testbed.jedi import AccessDenied, JediError, KeyStore, Purpose, Sensor, hour_of
from testbed.schemes.jedi.crypto import periods
from testbed.schemes.jedi.crypto.wkdibe import Pattern

uris = st.lists(st.sampled_from("ab"), min_size=1, max_size=4)


def matches(wanted, uri):
    """The meaning of the wildcards, written apart from the slots."""
    if wanted[-1] == "*":
        wanted, uri = wanted[:-1], uri[: len(wanted) - 1]
    return len(wanted) == len(uri) and all(mine in ("+", its) for mine, its in zip(wanted, uri, strict=True))


@st.composite
def granted_uris(draw):
    parts = draw(st.lists(st.sampled_from("ab+"), min_size=1, max_size=3))
    return [*parts, "*"] if parts[-1] != "+" and draw(st.booleans()) else parts


@examples(40)
@given(granted=granted_uris(), others=st.lists(uris, min_size=1, max_size=2))
def test_a_key_opens_exactly_its_uris(authority, granted, others):
    store = authority.delegate("/".join(granted))
    inside = [part.replace("+", "b").replace("*", "a") for part in granted]
    for uri in (inside, inside[:-1] or ["c"], [*inside, "a"], *others):
        session = publish(authority.params, "/".join(uri))
        assert opens(store, session) == opens_by_force(store.keys, session) == matches(granted, uri)


@examples(12)
@given(start=st.integers(NOON - 400 * 24, NOON), length=st.integers(1, 40 * 24), data=st.data())
def test_a_key_opens_exactly_its_hours(authority, start, length, data):
    hours = range(start, start + length)
    store, sensor = authority.delegate(URI, hours), Sensor(authority.params, URI)
    for hour in (start - 1, start, data.draw(st.sampled_from(hours)), hours[-1], hours.stop):
        session = sensor.rotate(hour)
        assert opens(store, session) == (hour in hours)
        if hour not in hours:
            assert not opens_by_force((store.keys[0], store.keys[-1]), session)


@examples(150)
@given(start=st.integers(0, 2_000_000), length=st.integers(1, 30_000))
def test_periods_tile_a_range_and_agree_with_the_slots_in_c(start, length):
    cover = list(periods.cover(range(start, start + length)))
    assert [period.start for period in cover] + [start + length] == [start] + [p.hours.stop for p in cover]
    for period in cover[::4]:
        first, last, after = (
            Pattern(period=periods.Period(period.depth, hour)).native().raw
            for hour in (period.start, period.hours[-1], period.hours.stop)
        )
        assert first == last != after


def test_a_year_less_two_hours_takes_the_papers_45_keys(authority):
    hours = range(hour_of(datetime(2025, 1, 1, 1)), hour_of(datetime(2025, 12, 31, 23)))
    assert len(hours) == 365 * 24 - 2
    assert len(authority.delegate("a/b/c/d/e/f", hours).keys) == 45


def test_each_hop_narrows_and_none_widens(authority):
    manager = authority.delegate("site/*", range(NOON - 48, NOON + 48))
    tenant = manager.delegate("site/floor1/+/temp", range(NOON, NOON + 2))
    app = tenant.delegate(URI)
    for uri, hour, expected in [
        (URI, NOON + 1, [True, True, True]),
        ("site/floor1/room4/temp", NOON, [True, True, False]),
        ("site/floor1/room3/humidity", NOON, [True, False, False]),
        (URI, NOON + 2, [True, False, False]),
        ("plant/floor1/room3/temp", NOON, [False, False, False]),
    ]:
        session = publish(authority.params, uri, hour)
        assert [opens(store, session) for store in (manager, tenant, app)] == expected
    for wider in [
        {"uri": "site/floor1/*"},
        {"uri": "site/+/room3/temp"},
        {"uri": URI, "hours": range(NOON, NOON + 3)},
        {"uri": URI, "hours": range(NOON - 1, NOON + 1)},
        {"uri": URI, "purpose": Purpose.SIGN},
    ]:
        with pytest.raises(AccessDenied, match="wider than the granter's keys"):
            tenant.delegate(**wider)


def test_the_library_itself_refuses_a_wider_key(authority):
    (key,) = authority.delegate("a/b/*").keys
    with pytest.raises(AccessDenied):
        key.derive(replace(key.pattern, uri="a/*"), bytes)


def test_two_grants_that_meet_delegate_as_one(authority):
    morning, evening = (authority.delegate(URI, range(start, start + 12)) for start in (NOON - 12, NOON))
    day = morning.accept(evening).delegate(URI, range(NOON - 12, NOON + 12))
    found = [opens(day, publish(authority.params, hour=NOON + step)) for step in (-13, -12, 11, 12)]
    assert found == [False, True, True, False]


@examples(6)
@given(hour=st.integers(NOON, NOON + 9000), room=st.sampled_from(["room4", "room3/temp/x"]))
def test_an_expired_key_and_a_siblings_do_not_combine(authority, hour, room):
    expired = authority.delegate(URI, range(hour - 1, hour))
    sibling = authority.delegate(f"site/floor1/{room}/temp", range(hour, hour + 1))
    session = publish(authority.params, hour=hour)
    assert not opens(expired.accept(sibling), session)
    assert not opens_by_force(expired.keys + sibling.keys, session)


def test_parts_of_two_keys_do_not_make_a_key(authority):
    """Even two keys that each open the message: what ties a key's parts is its own randomness."""
    first, second = (authority.delegate("site/*").keys[0] for _ in range(2))
    session = publish(authority.params)
    assert opens_by_force([first], session)
    for cut in (5 + 96, 5 + 96 + 48, 5 + 96 + 2 * 48):  # behind k1, k0 and the first b
        spliced = replace(first, encoded=first.encoded[:cut] + second.encoded[cut:])
        assert not opens_by_force([spliced], session)
        with pytest.raises(JediError, match="altered"):
            KeyStore(authority.params).accept(KeyStore(authority.params, (spliced,)))


def test_a_store_that_forgot_opens_only_what_is_to_come(authority):
    store = authority.delegate(URI, range(NOON - 12, NOON + 36)).forget_before(NOON + 1)
    for hour in (NOON - 12, NOON, NOON + 1, NOON + 35, NOON + 36):
        session = publish(authority.params, hour=hour)
        assert opens(store, session) == opens_by_force(store.keys, session) == (NOON < hour < NOON + 36)


def test_a_signing_key_does_not_read(authority):
    store, session = authority.delegate(URI, purpose=Purpose.SIGN), publish(authority.params)
    assert not opens(store, session)
    assert not opens_by_force(store.keys, session)


def test_a_uri_may_fill_the_slots_but_not_more(authority):
    deepest = "/".join("abcdefghijklmn")
    store = authority.delegate(deepest)
    assert opens(store, publish(authority.params, deepest))
    assert not opens(store, publish(authority.params, deepest[:-2]))
    for refused in (authority.delegate, lambda uri: Sensor(authority.params, uri)):
        with pytest.raises(JediError, match="deeper than the 14 slots"):
            refused(f"{deepest}/o")


@pytest.mark.parametrize(
    "uri",
    ["", "/a", "a/", "a//b", "a/*/b", "a*", "a/+b", "a/+/*", "a/" * 13 + "+", "a" * 256, "a\0", "\udc80"],
)
def test_bad_uris_are_refused(authority, uri):
    with pytest.raises(JediError, match="not a valid URI"):
        authority.delegate(uri)


def test_a_grant_of_too_many_keys_is_refused_before_any_is_made(authority):
    with pytest.raises(JediError, match="at most 4096 keys"):
        authority.delegate(URI, range(hour_of(datetime(9000, 1, 1))), entropy=pytest.fail)
