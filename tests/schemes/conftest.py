import sys

import pytest

from testbed import plugins


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package of one module on the path, with its metadata as pip would write it."""
    modules = []

    def forget():
        plugins._installed.cache_clear()
        plugins._instance.cache_clear()

    def install(source, name, group="schemes"):
        module = f"{tmp_path.name}_{len(modules)}"
        modules.append(module)
        (tmp_path / f"{module}.py").write_text(source)
        info = tmp_path / f"{module}-2.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 2.0\n")
        (info / "entry_points.txt").write_text(f"[testbed.{group}]\n{name} = {module}:Plugin\n")
        monkeypatch.syspath_prepend(tmp_path)
        forget()
        return f"{module} 2.0"

    yield install
    forget()
    for module in modules:
        sys.modules.pop(module, None)
