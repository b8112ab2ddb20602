from setuptools import find_packages, setup

NAME = "weld_detectors"
setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={NAME: ["py.typed", "*/*.*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "detector = weld_detectors.nodes.detector_node:DetectorNode.main",
            "measure = weld_detectors.nodes.measure_node:MeasureNode.main",
            "references = weld_detectors.nodes.references_node:ReferencesNode.main",
        ]
    },
)
