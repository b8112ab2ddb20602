"""The live graph at 15 fps: marker latency, memory over ten laps and the drivers' load. Needs `. ros/env.sh`."""

import argparse
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

TESTS = Path(__file__).parents[1] / "test"
sys.path += [str(TESTS / "ros")]

from probe import Probe  # noqa: E402

from weld_core.clock import stamp_now  # noqa: E402
from weld_io.conversion.messages import stamp_of  # noqa: E402

#: Each driver with its device stood in for. The camera's JPEG is encoded once, to leave that cost out.
STAND_INS = """
import sys, time, cv2, numpy as np, smbus2
sys.path.insert(0, sys.argv[1])
from devices import Mpu6050Bus
from weld_camera_driver import layouts
from weld_io.conversion import messages
noise = np.random.default_rng(0).normal
smbus2.SMBus = lambda _: Mpu6050Bus(iter(lambda: (noise(0, 0.05, 3), noise([0, 0, 1], 0.002)), None))
image = cv2.blur(noise(128, 60, (480, 1280, 3)).clip(0, 255).astype(np.uint8), (4, 4))
jpeg = messages.jpeg_fields({}, image[:, :640], 90)
messages.jpeg_fields = lambda header, *_: jpeg | {"header": header}
class Camera:
    def read(self):
        time.sleep(-time.monotonic() % (1 / 15))
        return time.monotonic_ns(), image
    close = list
layouts.open_source = lambda *_: Camera()
from weld_camera_driver.camera_node import CameraNode
from weld_imu_gps.imu_node import ImuNode
{"cameras": CameraNode, "imu": ImuNode}[sys.argv[2]].main()
"""


def graph(bag, laps, one_process):
    with Probe() as probe, tempfile.TemporaryDirectory() as scratch:
        arrived, stamps, markers, memory = defaultdict(list), {}, [], []

        def on_progress(progress):
            view = progress.joint_key, progress.views - 1
            if progress.views and view not in stamps:
                stamps[view] = stamp_of(progress)
                arrived[view].append(stamp_now())

        def on_ballot(ballot):
            arrived[ballot.joint_key, ballot.picture].append(stamp_now())

        def on_result(result):
            nodes = [each for each in launch.children() if "__node:=simulator" not in each.cmdline()]
            memory.append(sum(each.memory_full_info().uss for each in nodes) / 1e6)
            largest = max(each.memory_info().rss for each in nodes) / 1e6
            print(
                f"{result.weld}: {result.verdict}, coverage {result.coverage}, {memory[-1]:.0f} MB private in all, "
                f"{largest:.0f} MB resident in the largest process",
                flush=True,
            )

        probe.listen("weld_interfaces/LapProgress", "lap/progress", on_progress)
        probe.listen("weld_interfaces/Ballot", "lap/ballots", on_ballot)
        probe.listen("visualization_msgs/MarkerArray", "lap/markers", lambda _: markers.append(stamp_now()))
        probe.listen("weld_interfaces/JointResult", "joint/result", on_result)
        options = {"rviz": "false", "one_process": one_process, "out": scratch, "bags": f"{scratch}/bags"}
        launch = probe.launch("simulator", bag=bag, laps=laps, **options)
        probe.until(lambda: len(memory) == laps, timeout=100 * laps + 200)
    # From a view's frame to the first markers after its stretch was gauged and its three ballots were measured.
    delays = [
        (next((at for at in markers if at > max(arrived[key])), markers[-1]) - stamp) / 1e9
        for key, stamp in stamps.items()
    ]
    print(f"{len(stamps)} views; {sum(len(arrived[key]) < 4 for key in stamps)} lost a ballot")
    print(
        "frame to marker: median {:.2f} s, 95 % {:.2f} s, worst {:.2f} s".format(*np.percentile(delays, [50, 95, 100]))
    )


def drivers():
    master, slave = os.openpty()
    with Probe() as probe:
        for topic in ("stereo/left/image_raw/compressed", "stereo/right/image_raw/compressed"):
            probe.listen("sensor_msgs/CompressedImage", topic, lambda _: None)
        samples = probe.listen("sensor_msgs/Imu", "imu/data_raw")
        layout = "--ros-args", "-p", "layout:=side_by_side"
        nodes = {
            name: probe.start(sys.executable, "-c", STAND_INS, TESTS, name, *layout) for name in ("cameras", "imu")
        }
        nodes["gps"] = probe.run("weld_imu_gps", "gps", port=os.ttyname(slave))
        fix = b"$GPGGA,015540.000,3150.68378,N,11711.93139,E,1,17,0.6,0051.6,M,0.0,M,,*58\r\n"
        probe.node.create_timer(1, lambda: os.write(master, fix))
        probe.until(lambda: len(samples) > 300)
        start, before = time.monotonic(), {name: sum(each.cpu_times()[:2]) for name, each in nodes.items()}
        probe.until(lambda: time.monotonic() > start + 15)
        shares = {name: (sum(each.cpu_times()[:2]) - before[name]) / 15 for name, each in nodes.items()}
    print(
        "share of one core: "
        + ", ".join(f"{name} {share:.1%}" for name, share in (shares | {"all": sum(shares.values())}).items())
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path, help="a 15 fps lap, such as lap0 of benchmarks/lap.py")
    parser.add_argument("--laps", type=int, default=10)
    parser.add_argument("--one-process", action="store_true", help="launch with one_process:=true")
    arguments = parser.parse_args()
    drivers()
    graph(arguments.bag, arguments.laps, arguments.one_process)
