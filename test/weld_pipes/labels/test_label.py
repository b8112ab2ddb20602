import json
import shutil
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO
from rosbags import rosbag2

from commands import json_lines, refusal, weld
from flights import flight, overlaps, score
from weld_core.pipe_settings import Splitting
from weld_io.bags.definitions import standard_types
from weld_io.bags.writer import build, write_bag
from weld_io.calibration_files import write_camera
from weld_io.conversion import messages, scans
from weld_pipes.camera.lens import Lens
from weld_pipes.camera.segmenter import pipes_in_mask
from weld_pipes.labels.labeller import THINNED
from weld_pipes.labels.masks import draw, plain_outline
from weld_pipes.labels.second_opinion import DISTRUSTED_NOTE
from weld_pipes.labels.splits import Splits, split_for_flight
from weld_pipes.pipe import Pipe
from weld_sim import flight as simulator

SEED = 207


@pytest.fixture(scope="module")
def taped(tmp_path_factory):
    """A flight whose camera is 5° and 5 cm from its stated mount and 60 ms late, and the set labelled from it."""
    folder = tmp_path_factory.mktemp("taped")
    flight(SEED, duration_s=2, mount_error_deg=5, mount_shift_m=0.05, clock_error_s=0.06).save(folder / "flight")
    return folder / "flight", folder / "set", json_lines("label", folder / "flight", "--out", folder / "set")[0]


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """Saves a short flight, with each of its bag's entries changed or, by None, left out."""

    def save(edit, seed=SEED):
        with monkeypatch.context() as patch:
            patch.setattr(
                simulator,
                "write_bag",
                lambda path, entries: write_bag(path, filter(None, (edit(*each) for each in entries))),
            )
            flight(seed, duration_s=0.6).save(tmp_path / "edited")
        return tmp_path / "edited"

    return save


def without(*topics):
    return lambda *entry: None if entry[1] in topics else entry


def test_a_mount_taken_by_tape_is_enough(taped):
    folder, dataset, summary = taped
    assert summary["labelled"] == summary["frames"] == 15
    assert overlaps(dataset, folder).min() > 0.95
    assert summary["clock_error_s"] == pytest.approx(0.06, abs=0.02)


def test_the_poses_are_those_of_the_true_pipes(taped):
    rendered, lines = flight(SEED), (taped[1] / "flights" / "flight.jsonl").read_text().splitlines()
    pipe = max(json.loads(lines[1])["pipes"], key=lambda pipe: pipe["area"])
    camera = rendered.base(rendered.frame_times[0]) @ rendered.camera_mount
    point = camera[:3, :3] @ pipe["point"] + camera[:3, 3]
    apart = [
        np.hypot(*(point - each.pose[:3, 3]) @ each.pose[:3, :2]) for each in rendered.site.solids if each.straight
    ]
    assert min(apart) < 0.1


def test_coco_and_yolo_hold_the_masks(taped):
    dataset = taped[1]
    coco = COCO(dataset / "annotations" / "train.json")
    assert yaml.safe_load((dataset / "data.yaml").read_text())["names"] == {0: "pipe"}
    assert len(coco.imgs) == taped[2]["splits"]["train"] and cv2.imread(str(dataset / "contact.jpg")).any()
    for key, image in coco.imgs.items():
        stem = image["file_name"].partition(".")[0]
        mask = cv2.imread(str(dataset / "masks" / "train" / f"{stem}.png"), 0)
        assert set(np.unique(mask)) == {0, 255} and (dataset / "images" / "train" / image["file_name"]).exists()
        drawn = np.zeros_like(mask)
        for line in (dataset / "labels" / "train" / f"{stem}.txt").read_text().splitlines():
            corners = np.array(line.split()[1:], float).reshape(-1, 2)
            assert corners.min() >= 0 and corners.max() <= 1
            cv2.fillPoly(drawn, [np.int32((corners * mask.shape[::-1] - 0.5) * 16)], 255, shift=4)
        for other in (drawn > 0, np.any([coco.annToMask(each) for each in coco.imgToAnns[key]], axis=0)):
            assert (other & (mask > 0)).sum() / (other | (mask > 0)).sum() > 0.93


def test_it_resumes_and_keeps_what_was_done(taped, tmp_path):
    folder, whole, summary = taped
    dataset = shutil.copytree(whole, tmp_path / "set")
    journal, first = dataset / "flights" / "flight.jsonl", min(dataset.glob("masks/train/*"))
    journal.write_bytes(journal.read_bytes()[:-900])
    max(dataset.glob("masks/test/*")).unlink()
    written = first.stat().st_mtime_ns
    assert json_lines("label", folder, "--out", dataset) == [summary]
    assert first.stat().st_mtime_ns == written
    assert all(
        path.read_bytes() == (dataset / path.relative_to(whole)).read_bytes() for path in whole.glob("masks/*/*")
    )
    assert "other options" in refusal("label", folder, "--out", dataset, "--radius", 1, "--json")


def test_another_flight_with_the_same_stamps_overwrites_nothing(taped, tmp_path):
    dataset = shutil.copytree(taped[1], tmp_path / "set")
    flight(SEED, duration_s=0.6, clock_error_s=0.06).save(tmp_path / "flight")
    (summary,) = json_lines("label", tmp_path / "flight", "--out", dataset)
    assert len(list(dataset.glob("masks/*/*"))) == 15 + summary["labelled"] > 15
    assert "choose an empty folder" in refusal("label", taped[0], "--out", tmp_path)


def test_what_stands_in_front_is_left_out(tmp_path):
    rendered = flight(215, duration_s=0.8, fps=3, width=640)
    rendered.save(tmp_path / "flight")
    json_lines("label", tmp_path / "flight", "--out", tmp_path / "set")
    assert overlaps(tmp_path / "set", tmp_path / "flight").min() > 0.88


def test_doubtful_frames_are_rejected_with_their_reasons(edited, tmp_path):
    spoilt = iter(
        [np.frombuffer(b"no image", np.uint8), cv2.imencode(".jpg", np.zeros((240, 320, 3), np.uint8))[1].ravel()]
    )

    def edit(stamp, topic, msgtype, fields):
        return stamp, topic, msgtype, fields | {"data": next(spoilt, fields["data"])} if "image" in topic else fields

    (summary,) = json_lines("label", edited(edit), "--out", tmp_path / "set")
    assert summary["rejected"] == {"the image is unreadable": 1, "no edges where the LiDAR puts a pipe": 1}
    assert summary["labelled"] == len(list(tmp_path.glob("set/masks/*/*"))) == 2


def test_a_mount_far_out_labels_nothing(tmp_path):
    flight(SEED, duration_s=0.6, mount_error_deg=20).save(tmp_path / "flight")
    assert json_lines("label", tmp_path / "flight", "--out", tmp_path / "set")[0]["labelled"] == 0


def test_a_bag_without_odometry_says_so(edited, tmp_path):
    folder = edited(without("/odom"))
    assert "no odometry in the bag: record" in refusal("label", folder, "--out", tmp_path / "set")
    assert all(line["pipes"] for line in json_lines("pipes", folder))


def test_missing_mounts_and_camera_info_are_named_and_can_be_given(edited, tmp_path):
    command = ["label", edited(without("/tf_static", "/camera/camera_info")), "--out", tmp_path / "set"]
    write_camera(tmp_path / "camera.yaml", flight(SEED).camera)
    remedies = {
        "--camera-info": tmp_path / "camera.yaml",
        "--lidar-mount": "0,0,120,0,0,0",
        "--camera-mount": "150,0,-50,-92,0,-90",
    }
    for _ in remedies:
        error = refusal(*command)
        command += next([option, value] for option, value in remedies.items() if option in error)
    json_lines(*command)
    assert overlaps(tmp_path / "set", command[1]).min() > 0.95


@pytest.mark.parametrize("source", ["pose", "tf"])
def test_motion_comes_from_poses_or_tf_too(edited, source):
    moves = {move.stamp_ns: move for move in flight(SEED, duration_s=0.6).moves()}

    def edit(stamp, topic, msgtype, fields):
        if topic != "/odom":
            return stamp, topic, msgtype, fields
        if source == "tf":
            return stamp, "/tf", messages.TF, messages.mount_fields(stamp, [moves[stamp].mount])
        return stamp, "/mavros/local_position/pose", scans.POSE, {"header": fields["header"]} | fields["pose"]

    folder = edited(edit)
    assert np.all(score(json_lines("pipes", folder), folder)[0] < 0.02)
    assert json_lines("label", folder, "--out", folder / "set")[0]["labelled"] == 4


def test_splits_are_whole_stretches_with_gaps_between():
    splits = Splits(0, 100 * 10**9, Splitting())
    names = np.array([splits.of(tenth * 10**8) for tenth in range(1001)])
    for split, share in (("train", 0.7), ("val", 0.15), ("test", 0.15)):
        own, others = np.flatnonzero(names == split), np.flatnonzero(~np.isin(names, (split, "gap")))
        assert np.abs(own[:, None] - others).min() >= 10
        assert len(own) / np.sum(names != "gap") == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("model", ["plumb_bob", "equidistant"])
def test_two_edges_and_the_radius_give_the_pose(model):
    camera = replace(flight(0, width=640).camera, distortion_model=model, d=np.array([-0.1, 0.03, 0, 0]))
    true = Pipe(np.array([0.2, 0.3, 3.0]), np.array([0.9, 0.3, np.sqrt(0.1)]), 0.25, 30.0)
    (pipe,) = pipes_in_mask(255 * draw([plain_outline(true)], Lens(camera)), camera, 0.25)
    assert abs(pipe.axis @ true.axis) > np.cos(np.radians(1)) and true.locate(pipe.point)[1] < 0.03


def coco_masks(dataset, split):
    coco = COCO(dataset / "annotations" / f"{split}.json")
    return {
        image["file_name"]: [coco.annToMask(each) for each in coco.imgToAnns[key]] for key, image in coco.imgs.items()
    }


def test_a_deleted_frame_stays_deleted(taped, tmp_path):
    dataset = shutil.copytree(taped[1], tmp_path / "set")
    first, second, *others = sorted(dataset.glob("images/train/*"))
    first.unlink()
    (dataset / "masks" / "train" / f"{second.stem}.png").unlink()
    for _ in range(2):
        (summary,) = json_lines("label", taped[0], "--out", dataset)
        assert (summary["labelled"], summary["rejected"]) == (13, {"deleted by hand": 2})
        assert list(coco_masks(dataset, "train")) == [path.name for path in others]
        for folder in ("images", "masks", "labels"):
            assert sorted(path.stem for path in dataset.glob(f"{folder}/train/*")) == [path.stem for path in others]
    assert (dataset / "removed" / "images" / second.name).is_file()


@pytest.mark.parametrize("released", [False, True], ids=["today's journal", "a journal of 0.1.0"])
def test_an_edited_mask_reaches_coco_and_yolo(taped, tmp_path, released):
    dataset = shutil.copytree(taped[1], tmp_path / "set")
    if released:
        about, *frames = map(json.loads, (journal := dataset / "flights" / "flight.jsonl").read_text().splitlines())
        del about["settings"]["min_quality"], about["settings"]["thin_deg"]
        frames = [
            {key: value for key, value in each.items() if key not in ("quality", "mask_sha256")} for each in frames
        ]
        journal.write_text("".join(json.dumps(each) + "\n" for each in (about, *frames)))
    path, untouched, *_ = sorted(dataset.glob("masks/train/*"))
    before, mask = coco_masks(dataset, "train"), cv2.imread(str(path), 0)
    mask[:, 200:] = mask[:30, :50] = 0
    mask[2:22, 2:42] = 255
    cv2.imwrite(str(path), np.dstack([0 * mask + 255] * 3 + [mask]))  # As an eraser leaves it: white, but transparent.
    assert weld("label", *([taped[0]] if released else []), "--out", dataset)[0] == 0
    after = coco_masks(dataset, "train")
    *_, added = pipes = after[f"{path.stem}.jpg"]
    assert (np.any(pipes, axis=0) != (mask > 0)).sum() < 0.05 * (mask > 0).sum() and added.sum() == 800
    assert np.array_equal(after[f"{untouched.stem}.jpg"], before[f"{untouched.stem}.jpg"])
    lines = (dataset / "labels" / "train" / f"{path.stem}.txt").read_text().splitlines()
    assert max(float(x) for line in lines for x in line.split()[1::2]) == pytest.approx(200 / 320)
    cv2.imwrite(str(path), mask[:100])
    assert "the size of its image" in refusal("label", "--out", dataset)


def test_of_several_flights_each_is_in_one_split(taped, tmp_path):
    dataset = shutil.copytree(taped[1], tmp_path / "set")
    for name, duration_s in (("b", 0.4), ("c", 0.6)):
        flight(SEED, duration_s=duration_s).save(tmp_path / "more" / name)
    summaries = json_lines("label", tmp_path / "more", taped[0], "--out", dataset)
    assert [list(each["splits"]) for each in summaries] == [["test"], ["val"], ["train"]]
    for summary in summaries:
        split = summary["split"]
        counts = [len(list(dataset.glob(f"{folder}/{split}/*"))) for folder in ("images", "masks", "labels")]
        assert counts == [len(coco_masks(dataset, split))] * 3 == [summary["labelled"]] * 3
    taken = Counter()
    for frames in np.random.default_rng(0).integers(50, 150, 40):
        taken[split_for_flight(frames, taken)] += frames
    assert [taken[split] / taken.total() for split in ("train", "val", "test")] == pytest.approx(
        [0.7, 0.15, 0.15], abs=0.03
    )


def test_near_identical_frames_are_thinned_on_request(taped, tmp_path):
    (summary,) = json_lines("label", taped[0], "--out", tmp_path, "--thin", 10)
    assert 2 <= summary["labelled"] <= 7 and summary["rejected"] == {THINNED: 15 - summary["labelled"]}
    kept = sorted(path.name for path in tmp_path.glob("masks/*/*"))
    journal = tmp_path / "flights" / "flight.jsonl"
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:3]))
    assert json_lines("label", taped[0], "--out", tmp_path, "--thin", 10) == [summary]
    assert sorted(path.name for path in tmp_path.glob("masks/*/*")) == kept


def test_the_leg_beyond_an_elbow_is_labelled_or_its_frame_is_kept_out(tmp_path):
    """Without the leg, which no ring crosses, three of these five masks are under 0.82."""
    flight(3027, duration_s=2.5, fps=2).save(folder := tmp_path / "flight")
    (summary,) = json_lines("label", folder, "--out", tmp_path / "set")
    true = overlaps(tmp_path / "set", folder)
    assert summary["labelled"] >= 4 and true.min() > 0.88
    assert summary["quality"] == pytest.approx(true.mean(), abs=0.04)
    (strict,) = json_lines("label", folder, "--out", tmp_path / "strict", "--min-quality", 0.97)
    assert strict["rejected"]["a bend or a thin pipe is unresolved"] >= 2


def labelled(tmp_path, seed):
    """The summary and the true IoUs of a short flight whose camera is 5°, 5 cm and 50 ms out."""
    errors = {"mount_error_deg": 5, "mount_shift_m": 0.05, "clock_error_s": 0.05}
    flight(seed, duration_s=2.5, fps=2, width=640, **errors).save(tmp_path / "flight")
    (summary,) = json_lines("label", tmp_path / "flight", "--out", tmp_path / "set")
    return summary, overlaps(tmp_path / "set", tmp_path / "flight")


def test_frames_that_lack_a_thin_pipe_are_kept_out(tmp_path):
    """The LiDAR never resolves one of the pipes, and without it two of the five masks are under 0.65."""
    summary, true = labelled(tmp_path, 4044)
    assert summary["rejected"] == {"a bend or a thin pipe is unresolved": 2} and true.min() > 0.7


@pytest.mark.parametrize(("seed", "notes"), [(4107, []), (4075, [DISTRUSTED_NOTE])], ids=["segmenter", "floor"])
def test_no_leg_is_traced_along_a_shadow_or_a_crate(tmp_path, seed, notes):
    summary, true = labelled(tmp_path, seed)
    assert summary["labelled"] >= 4 and true.min() > 0.8 and summary["notes"] == notes


def test_the_segmenter_confirms_a_camera_whose_pipes_show_only_one_edge(tmp_path):
    summary, true = labelled(tmp_path, 4007)
    assert summary["labelled"] == 5 and true.min() > 0.9


def with_times(change):
    def edit(stamp, topic, msgtype, fields):
        if msgtype == messages.CLOUD:
            rows = fields["data"].reshape(fields["width"], -1).copy()
            rows[:, -4:] = change(rows[:, -4:].copy().view("<f4")).view(np.uint8)
            fields = fields | {"data": rows.ravel()}
        return stamp, topic, msgtype, fields

    return edit


def test_scans_without_times_are_said_not_to_be_deskewed(edited, tmp_path):
    folder = edited(with_times(np.zeros_like))
    assert "6 of 6 scans are not de-skewed" in weld("pipes", folder)[2]
    assert "6 of 6 scans are not de-skewed" in weld("label", folder, "--out", tmp_path / "set")[1]


@pytest.mark.parametrize(("sensor", "msgtype"), [("LiDAR", messages.CLOUD), ("camera", messages.COMPRESSED)])
def test_a_sensor_that_counts_from_power_on_is_named(edited, tmp_path, sensor, msgtype):
    def edit(stamp, topic, kind, fields):
        if kind == msgtype:
            fields["header"]["stamp"]["sec"] += 300 - flight(SEED).start_ns // 10**9
        return stamp, topic, kind, fields

    error = refusal("label", folder := edited(edit), "--out", tmp_path / "set")
    assert f"the {sensor} is stamped 300." in error and "s since power-on, and the odometry from 20" in error
    assert ("since power-on" in weld("pipes", folder)[2]) == (sensor == "LiDAR")


def test_livox_messages_give_the_same_pipes(edited):
    def edit(stamp, topic, msgtype, fields):
        if msgtype != messages.CLOUD:
            return stamp, topic, msgtype, fields
        scan = scans.scan_of(build(standard_types(), msgtype, fields))
        ahead = np.flatnonzero((scan.points[:, 0] > np.abs(scan.points[:, 1])) | (scan.times == scan.times.max()))
        rows = zip(scan.points[np.r_[0, ahead]].tolist(), scan.times[np.r_[0, ahead]].tolist(), strict=True)
        points = [{"x": x, "y": y, "z": z, "offset_time": round(time * 1e9)} for (x, y, z), time in rows]
        fields = {"header": fields["header"], "timebase": scan.stamp_ns, "points": points}
        return stamp, "/livox/lidar", "livox_ros_driver2/msg/CustomMsg", fields

    folder = edited(edit)
    errors, false = score(json_lines("pipes", folder), folder)
    assert len(errors) >= 6 and np.all(errors < 0.02) and not false


@pytest.mark.parametrize(
    ("maker", "msgtype"),
    [
        ("Hesai", "hesai_ros_driver/msg/UdpFrame"),
        ("Hesai", "pandar_msgs/msg/PandarScan"),
        ("Ouster", "ouster_sensor_msgs/msg/PacketMsg"),
    ],
)
def test_raw_packets_are_named_with_the_remedy(tmp_path, maker, msgtype):
    with rosbag2.Writer(tmp_path / "bag", version=8) as writer:
        connection = writer.add_connection("/lidar_packets", msgtype, msgdef="uint8[] buf", rihs01="RIHS01_" + "0" * 64)
        writer.write(connection, 1, bytes([0, 1, 0, 0, 0, 0, 0, 0]))
    error = refusal("pipes", tmp_path / "bag")
    assert f"raw {maker} packets ({msgtype})" in error and "record its PointCloud2" in error
