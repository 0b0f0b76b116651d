"""The check of `make lint` that no C# files or folders use each other in a circle."""

import pytest

from testbed.errors import SetupError
from testbed.toolchain import csharp_lint, renode_host

pytestmark = pytest.mark.xdist_group("csharp-circles")

FILES = {
    "three/A.cs": "class A { B b = new(); }",
    "three/B.cs": "class B { int N() => C.N; }",
    "three/C.cs": "class C : A { public const int N = 1; }",
    "parts/Left.cs": "partial class Whole { int Left() => Right(); }",
    "parts/Right.cs": "partial class Whole { int Right() => Left(); }",
    "upper/Top.cs": "class Top : Middle { }",
    "lower/Middle.cs": "class Middle : Bottom { }",
    "upper/Bottom.cs": "class Bottom { }",
    # A diamond is no circle, and neither is a name in a comment or a local that is spelt like a type.
    "fine/Roof.cs": "class Roof : Wall { Floor f = new(); }",
    "fine/Wall.cs": "class Wall : Floor { }",
    "fine/Floor.cs": "class Floor { /* Roof */ int N(int Wall) => Wall; }",
}


def test_each_circle_fails_the_build_and_is_spelt_out(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    options = ["-target:library", f"-analyzer:{csharp_lint.own_analyzers()}"]
    with pytest.raises(SetupError) as failure:
        renode_host.compile_csharp(tmp_path / "out.dll", [tmp_path / name for name in FILES], [], *options)
    assert {line.partition("in a circle: ")[2] for line in str(failure.value).splitlines()[1:]} == {
        "A.cs:1 uses B.cs; B.cs:1 uses C.cs; C.cs:1 uses A.cs",
        "Left.cs:1 uses Right.cs; Right.cs:1 uses Left.cs",
        "Middle.cs:1 uses upper; Top.cs:1 uses lower",
    }
