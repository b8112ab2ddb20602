from pathlib import Path

from setuptools import find_packages, setup

NAME = "weld_bringup"
setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={NAME: ["py.typed", "*/*.*", "*/*/*.*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        ("bin", ["scripts/weld"]),
        *(
            (f"share/{NAME}/{folder}", [str(path) for path in Path("../..", folder).glob("*.*")])
            for folder in ("launch", "launch/rigs", "rviz")
        ),
    ],
    entry_points={
        "console_scripts": [
            "recorder = weld_bringup.nodes.recorder_node:RecorderNode.main",
            "crew = weld_bringup.nodes.crew_node:CrewNode.main",
            "flight_recorder = weld_bringup.nodes.flight_recorder_node:FlightRecorderNode.main",
            "flight_replay = weld_bringup.nodes.flight_replay_node:FlightReplayNode.main",
            "mounts = weld_bringup.nodes.mounts_node:MountsNode.main",
            "radiographs = weld_bringup.nodes.radiographs_node:RadiographsNode.main",
            "replay = weld_bringup.nodes.replay_node:ReplayNode.main",
            "simulator = weld_bringup.nodes.simulator_node:SimulatorNode.main",
            "workstation = weld_bringup.nodes.workstation_node:main",
        ]
    },
)
