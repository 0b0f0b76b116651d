from testbed.views.plots.charge import part_colours


def test_a_common_part_keeps_its_colour_from_plot_to_plot_and_none_share_one():
    many = ["sleep", "listening", "csl", "retries", "cryptography", "core", "flow_a", "flow_b"]
    colours = dict(zip(many, part_colours(many), strict=True))
    assert len(set(colours.values())) == len(many)
    assert part_colours(["listening", "retries"]) == [colours["listening"], colours["retries"]]
