from setuptools import setup

NAME = "weld_pipes"
setup(
    name=NAME,
    version="0.1.0",
    packages=[NAME],
    package_data={NAME: ["py.typed", "*/*.*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "lidar = weld_pipes.lidar_node:LidarNode.main",
            "pipes = weld_pipes.pipes_node:PipesNode.main",
            "segmenter = weld_pipes.segmenter_node:SegmenterNode.main",
        ]
    },
)
