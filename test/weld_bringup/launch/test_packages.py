"""Each package.xml names what its package imports, so that rosdep can set the stack up."""

import re
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[3]
MANIFESTS = sorted(ROOT.glob("src/*/package.xml"))
#: The libraries that Ubuntu calls by another name than pip does.
IN_UBUNTU = {"beautifulsoup4": "bs4", "opencv-python-headless": "opencv", "pyserial": "serial", "pyyaml": "yaml"}


def declared(manifest):
    return set(re.findall(r"<(?:exec_)?depend>(.*?)<", manifest.read_text()))


@pytest.fixture(scope="module")
def libraries():
    """What a robot needs, by the module that it is imported as."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = {
        re.match(r"[\w-]+", each)[0] for each in project["dependencies"] + project["optional-dependencies"]["robot"]
    }
    found = (
        (module, name.lower().replace("_", "-")) for module, names in packages_distributions().items() for name in names
    )
    return {module: IN_UBUNTU.get(name, name) for module, name in found if name in needed}


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda path: path.parent.name)
def test_every_import_is_declared(manifest, libraries):
    source = "\n".join(path.read_text() for path in manifest.parent.rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (\w+)", source, re.MULTILINE)) - {manifest.parent.name}
    wanted = {f"python3-{libraries[name]}" for name in imported & libraries.keys()}
    wanted |= {name for name in imported if name.startswith("weld_")}
    assert wanted <= {key.removesuffix("-pip") for key in declared(manifest)}


def test_our_own_keys_are_all_in_use_and_rviz_is_declared():
    own = yaml.safe_load((ROOT / "ros" / "rosdep.yaml").read_text())
    assert {*own, "rviz2", "vision_msgs"} <= set().union(*map(declared, MANIFESTS))
