"""Finds senders that share a receiver, but whose CCA does not keep them apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from testbed.planning.budgets import USABLE_FRAME_LOSS, Budgets, in_pieces


class HiddenPair(NamedTuple):
    one: str
    other: str
    receiver: str


def hidden_pairs(budgets: Budgets) -> Iterator[HiddenPair]:
    """In the order of their names. It surveys no more senders than it needs for the pairs that are taken."""
    names, count = budgets.names, len(budgets.names)
    reaches, holds_back = np.zeros((count, count), bool), np.zeros((count, count), bool)
    least_sensed_dbm = np.array([node.cca.least_frame_dbm(node.sensitivity_dbm) for node in budgets.nodes])
    pieces, surveyed = in_pieces(budgets.everyone, count), 0
    for one in range(count):
        first = one + 1
        while first < count:
            while surveyed <= first:
                senders = next(pieces)
                rows = budgets.between(senders, budgets.everyone)
                ends = rows["source"].astype(np.intp), rows["target"].astype(np.intp)
                reaches[ends] = rows["frame_loss"] < USABLE_FRAME_LOSS
                holds_back[ends] = budgets.rssi_dbm(rows) >= least_sensed_dbm[ends[1]]
                surveyed += len(senders)
            if not len(receivers := np.flatnonzero(reaches[one])):
                break
            others = first + np.flatnonzero(
                ~(holds_back[one, first:surveyed] & holds_back[first:surveyed, one])
            )
            shared = reaches[np.ix_(others, receivers)]
            if len(budgets.scenario.networks) > 1:  # a receiver must care for one of the two
                is_foreign = budgets.are_strangers(one, receivers)
                shared &= ~(is_foreign & budgets.are_strangers(others[:, None], receivers))
            for index in np.flatnonzero(shared.any(axis=1)):
                yield HiddenPair(names[one], names[others[index]], names[receivers[shared[index].argmax()]])
            first = surveyed
