"""A trolley and a workstation in two network namespaces, with packet loss and with an outage.

Needs root, iproute2 and nftables. Run it after `. ros/env.sh`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from ament_index_python import get_package_prefix, get_package_share_directory

HOSTS = {f"weld-trolley-{os.getpid()}": "192.168.77.1", f"weld-station-{os.getpid()}": "192.168.77.2"}
TROLLEY, STATION = HOSTS


def ip(*words):
    subprocess.run(["ip", *words], check=True)


def lose(percent):
    """Drop that share of the packets that reach either host, before fragments are joined."""
    rule = "drop" if percent == 100 else f"numgen random mod 100 < {percent} drop"
    rules = (
        f"flush ruleset\ntable netdev air {{ chain in {{ type filter hook ingress device air priority 0; {rule}; }}; }}"
    )
    for host in HOSTS:
        subprocess.run(["ip", "netns", "exec", host, "nft", "-f", "-"], input=rules, text=True, check=True)


def start(stack, work, host, *command):
    """Each host has its own /dev/shm, so that nothing can pass but by the link."""
    peer = next(address for name, address in HOSTS.items() if name != host)
    environment = os.environ | {
        "WELD_DISCOVERY": "localhost",
        "ROS_STATIC_PEERS": peer,
        "ROS_DOMAIN_ID": "17",
    }
    environment["FASTRTPS_DEFAULT_PROFILES_FILE"] = f"{get_package_share_directory('weld_bringup')}/launch/fastdds.xml"
    memory = work / host
    memory.mkdir(exist_ok=True)
    private = ["sh", "-c", 'mount --bind "$0" /dev/shm && exec "$@"', memory]
    process = subprocess.Popen(["ip", "netns", "exec", host, *private, *command], env=environment)
    stack.callback(process.wait)
    stack.callback(process.terminate)


def wait_for(folder, pattern, seconds):
    deadline = time.monotonic() + seconds
    while not (found := list(folder.glob(pattern))):
        assert time.monotonic() < deadline, f"no {pattern} in {seconds} s"
        time.sleep(0.1)
    return found[0]


def trial(name, bag, loss, outage_s):
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for host in HOSTS:
            ip("netns", "add", host)
            stack.callback(ip, "netns", "delete", host)
        ip("-n", TROLLEY, "link", "add", "air", "type", "veth", "peer", "name", "air", "netns", STATION)
        for host, address in HOSTS.items():
            ip("-n", host, "address", "add", f"{address}/24", "dev", "air")
            for device in ("lo", "air"):
                ip("-n", host, "link", "set", device, "up")
        lose(loss)
        nodes = f"{get_package_prefix('weld_bringup')}/lib/weld_bringup"
        start(stack, work, STATION, "weld", "launch", "workstation", "rviz:=false", f"out:={work}/live")
        for node in ("recorder", "simulator"):
            start(
                stack, work, TROLLEY, f"{nodes}/{node}", "--ros-args", "-p", f"bag:={bag}", "-p", f"bags:={work}/bags"
            )
        wait_for(work, "bags/*", 200)
        if outage_s:
            time.sleep(5)
            lose(100)
            time.sleep(outage_s)
            lose(loss)
        wait_for(work, "bags/*/metadata.yaml", 200)
        closed = time.monotonic()
        live = json.loads(wait_for(work, "live/*/report.json", 100).read_text())
        delay = time.monotonic() - closed
        command = ["weld", "inspect", work / "bags", "--out", work / "offline", "--json"]
        offline = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    live, offline = (
        f"{each['verdict']}, {len(each['findings'])} findings, coverage {each['coverage']}" for each in (live, offline)
    )
    print(f"| {name} | {live} | {offline} | {delay:.1f} s |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path, help="a lap to drive")
    bag = parser.parse_args().bag.resolve()
    print("| Link | Live | Offline, from the trolley's bag | Report after the lap |\n|---|---|---|---|")
    trial("5 % loss each way", bag, 5, 0)
    trial("3 s outage", bag, 0, 3)
