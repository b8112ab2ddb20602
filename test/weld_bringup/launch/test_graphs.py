import json
import re
from pathlib import Path

import pytest
import yaml

from weld_bringup.launch.graphs import LAUNCHES, graph
from weld_core.errors import InputError
from weld_ros.environment import REFUSED_STATUS

ROOT = Path(__file__).parents[3]


def test_every_graph_has_its_launch_file_and_its_executables():
    assert {path.name for path in (ROOT / "launch").glob("*.py")} == {f"{name}.launch.py" for name in LAUNCHES}
    for name in LAUNCHES:
        together = {"one_process": "true"} if "one_process" in LAUNCHES[name] else {}
        for each in (*graph(name, {}, ROOT).processes, *graph(name, together, ROOT).processes):
            assert f'"{each.executable} = {each.package}.' in (ROOT / "src" / each.package / "setup.py").read_text()


@pytest.mark.parametrize("launch", LAUNCHES)
def test_discovery_is_local_even_after_sourcing_ros_until_the_user_widens_it(monkeypatch, launch):
    def reach(**given):
        return graph(launch, given, ROOT).environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]

    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.delenv("WELD_DISCOVERY", raising=False)
    assert (reach(), reach(discovery="subnet")) == ("LOCALHOST", "SUBNET")
    monkeypatch.setenv("WELD_DISCOVERY", "subnet")
    assert (reach(), reach(discovery="localhost")) == ("SUBNET", "LOCALHOST")


def test_a_users_own_profile_and_domain_are_kept(monkeypatch):
    own = {"FASTRTPS_DEFAULT_PROFILES_FILE": "own.xml", "ROS_DOMAIN_ID": "5"}
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    assert not {*own, "RMW_IMPLEMENTATION"} & graph("replay", {}, ROOT).environment.keys()


@pytest.mark.parametrize(
    ("name", "value"),
    [("discovery", "lan"), ("own_voters", "foto"), ("namespace", "rig-1"), ("one_process", "2"), ("rviz", "true")],
)
def test_what_cannot_start_is_refused_before_anything_does(name, value):
    with pytest.raises(InputError, match=name):
        graph("workstation", {name: value}, ROOT, has_rviz=False)


def test_rviz_opens_by_itself_only_where_it_can(monkeypatch):
    def opens(has_rviz):
        return "rviz" in [each.name for each in graph("workstation", {}, ROOT, has_rviz).processes]

    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    assert (opens(True), opens(False)) == (True, False)
    monkeypatch.delenv("DISPLAY")
    assert not opens(True)


@pytest.mark.parametrize(
    ("launch", "rviz", "name", "status", "sequel"),
    [
        ("replay", "false", "replay", 0, "end"),
        ("replay", "false", "replay", 1, "fail"),
        ("replay", "true", "replay", 0, "go on"),
        ("replay", "true", "replay", 1, "fail"),
        ("replay", "true", "rviz", 0, "end"),
        ("flight", "false", "pipes", 0, "fail"),
        ("live", "true", "rviz", 1, "go on"),
        ("live", "false", "ring", -9, "restart"),
        ("live", "false", "voting", REFUSED_STATUS, "fail"),
        ("simulator", "false", "simulator", 1, "fail"),
    ],
)
def test_what_follows_a_nodes_end(launch, rviz, name, status, sequel):
    chosen = graph(launch, {"rviz": rviz}, ROOT, has_rviz=True)
    assert chosen.after_exit(next(each for each in chosen.processes if each.name == name), status) == sequel


def test_an_unknown_argument_is_named():
    with pytest.raises(InputError, match="has no argument wal;"):
        graph("replay", {"wal": "8"}, ROOT)


def test_the_viewers_show_only_topics_that_the_running_graph_has():
    published = set(re.findall(r"[\w/]+", (ROOT / "docs" / "graph.md").read_text().split("```")[1]))
    displays = yaml.safe_load((ROOT / "rviz" / "weld.rviz").read_text())["Visualization Manager"]["Displays"]
    assert {each.get("Topic", each.get("Description Topic"))["Value"] for each in displays} <= published
    layout = json.loads((ROOT / "rviz" / "foxglove.json").read_text())
    assert set(re.findall(r'"/([\w/]+)', json.dumps(layout))) - {"diagnostics"} <= published
    assert set(re.findall(r"\w+!\w+", json.dumps(layout["layout"]))) == layout["configById"].keys()
