import numpy as np
import pytest

from weld_core import messages
from weld_core.bag import Bag
from weld_core.bag_writer import write_bag
from weld_core.errors import InputError
from weld_core.inputs import find_inputs
from weld_core.lap_topics import LapTopics
from weld_core.settings import Topics

IMAGE = messages.image_fields({}, np.zeros((2, 2, 3), np.uint8))


def bag_with(path, cameras, storage="mcap", skip=""):
    topics = [("/tf_static", messages.TF, {})]
    for name in cameras:
        topics += [(f"{name}/image_raw", messages.IMAGE, IMAGE), (f"{name}/camera_info", messages.CAMERA_INFO, {})]
    write_bag(path, [(1, *topic) for topic in topics if topic[0] != skip], storage)
    return Bag([path])


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_topics_are_found_by_type_in_any_namespace(tmp_path, storage):
    topics = LapTopics(bag_with(tmp_path / "bag", ["/rig/left", "/rig/right"], storage), Topics())
    assert topics.images == {"left": "/rig/left/image_raw", "right": "/rig/right/image_raw"}
    assert [type(sample).__name__ for sample in topics.samples()] == ["Camera", "Camera", "Frame", "Frame"]


def test_unnamed_cameras_are_listed_with_the_option_that_chooses(tmp_path):
    bag = bag_with(tmp_path / "bag", ["/cam0", "/cam1"])
    with pytest.raises(InputError, match="/cam0/image_raw, /cam1/image_raw with --left-topic"):
        LapTopics(bag, Topics())
    assert LapTopics(bag, Topics(left="/cam1/image_raw", right="/cam0/image_raw")).infos["left"] == "/cam1/camera_info"


@pytest.mark.parametrize(
    ("missing", "message"),
    [("/right/image_raw", "no right camera"), ("/left/camera_info", "no calibration"), ("/tf_static", "no /tf_static")],
)
def test_a_missing_topic_is_named(tmp_path, missing, message):
    with pytest.raises(InputError, match=message):
        LapTopics(bag_with(tmp_path / "bag", ["/left", "/right"], skip=missing), Topics())


def test_every_public_bag_reads_whole(data):
    sources = list(find_inputs([data / "bags"], skip=data))
    assert len(sources) == 15
    for source in sources:
        bag = Bag(source.paths)
        # The talker bags' logs do not fit the definition that is stored with them.
        topics = {topic: count for topic, (_, count) in bag.topics.items() if topic != "/rosout"}
        listed = sum(topics.values())
        assert sum(1 for _ in bag.messages(topics)) == listed > 0, source.name


def test_inputs_are_grouped_into_inspections(tmp_path):
    names = ["a_0.mcap", "a_1.mcap", "a_10.mcap", "a_2.mcap", "joint_1.db3", "joint_2.db3", "x.JPG", "y.png", "._x.jpg"]
    names += ["lap/metadata.yaml", "lap/lap_0.mcap", "out/old.png", "deep/er/z.jpg"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [[path.name for path in each.paths] for each in find_inputs([tmp_path], skip=tmp_path / "out")]
    split = ["a_0.mcap", "a_1.mcap", "a_2.mcap", "a_10.mcap"]
    assert found == [split, ["joint_1.db3"], ["joint_2.db3"], ["x.JPG", "y.png"], ["z.jpg"], ["lap"]]
