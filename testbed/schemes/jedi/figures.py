"""The figures that JEDI adds to a flow."""

from typing import Annotated

from testbed.summary.section import Measure, Section


class JediFigures(Section):
    rotations: Annotated[int, Measure("Wrapped keys that the broker stored")]
    ciphertexts: Annotated[int, Measure("The WKD-IBE ciphertexts in them")]
    key_bytes: Annotated[int, Measure("The size of the wrapped keys and disclosures", "B")]
