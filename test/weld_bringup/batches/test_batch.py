"""Many inputs in one run. They are photos, which are quick, and no test depends on what is found in them."""

import json
import os
import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import psutil
import pytest

from commands import weld
from weld_bringup.batches.batch import inspect_all
from weld_bringup.batches.workers import on_each_core
from weld_core.errors import InputError
from weld_core.settings import Job, Voting
from weld_detectors.shipped import model_files
from weld_records.register import Register

FAST = "--photo-model", "fast"
COUNT = 6


def write_photo(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.random.default_rng(seed).integers(100, 140, (24, 200, 3), np.uint8))


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    for number in range(COUNT):
        write_photo(folder / f"day{number // 3}" / f"W-{number}" / "a.png", number)
    (folder / "day0" / "W-1" / "a.png").write_bytes(b"corrupt")
    (folder / "list.csv").write_text("Weld;Wall\n" + "".join(f"w-{number};{number + 5},5\n" for number in range(COUNT)))
    return folder


def arguments(season, out):
    return [str(each) for each in ("inspect", season, "--weld-list", season / "list.csv", "--out", out, *FAST)]


def results(out):
    files = {path.relative_to(out): path.is_file() and path.read_bytes() for path in out.rglob("*")}
    with Register(out) as register:
        revisions = [tuple(row) for row in register.store.run("SELECT * FROM revisions")]
    return {
        name: content for name, content in files.items() if name.suffix not in (".sqlite", ".html", ".geojson")
    }, revisions


@pytest.fixture(scope="module")
def whole_run(season, tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    return out, *weld(*arguments(season, out), "--json")


def test_a_bad_input_fails_alone_and_the_list_names_the_rest(season, whole_run):
    out, status, lines, error = whole_run
    walls = [(record["weld"], record["pipe"]["wall_mm"]) for record in map(json.loads, lines.splitlines())]
    assert walls == [(f"w-{number}", number + 5.5) for number in range(COUNT) if number != 1]
    (failure,) = (line for line in error.splitlines() if line.startswith("weld: "))
    assert (status, "W-1" in failure, "not a readable image" in failure) == (1, True, True)
    assert failure.removeprefix("weld: ") in (out / "index.html").read_text()


def test_a_killed_run_leaves_no_process_and_a_rerun_completes_it(season, whole_run, tmp_path):
    command = [sys.executable, "-m", "weld_bringup", *arguments(season, tmp_path), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        children = psutil.Process(run.pid).children()
        run.kill()
        run.communicate(timeout=120)  # The pipes close once the workers have gone too.
    assert children
    assert "done before" in weld(*arguments(season, tmp_path))[1]
    assert results(tmp_path) == results(whole_run[0])


def test_dask_gives_the_same_also_when_a_worker_is_killed(season, whole_run, tmp_path):
    from distributed import LocalCluster

    assert weld("import", season / "list.csv", "--out", tmp_path)[0] == 0
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        run = inspect_all([season], tmp_path, Job(), Voting(photo_model="fast"), scheduler=cluster.scheduler_address)
        first = next(run)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        kinds = [type(each).__name__ for each in (first, *run)]
    assert kinds == ["Inspected", "Failed", *["Inspected"] * (COUNT - 2)]
    assert results(tmp_path) == results(whole_run[0])


def test_work_is_repeated_only_if_something_changed(tmp_path):
    photo, model, limits = tmp_path / "W-1" / "a.png", tmp_path / "model.onnx", tmp_path / "own.yaml"
    write_photo(photo, 0)
    shutil.copy(*model_files("fast"), model)
    limits.write_text("{title: Own, rules: []}")

    def repeated(path=photo, **settings):
        job, voting = Job(standard=str(limits), **settings), Voting(photo_model=str(model))
        (result,) = inspect_all([path], tmp_path / "out", job, voting)
        return not result.already_done

    shutil.copy(photo, tmp_path / "moved.png")
    assert [repeated(), repeated(), repeated(tmp_path / "moved.png")] == [True, False, False]
    assert [repeated(operator="A"), repeated(), repeated()] == [True, True, False]
    (tmp_path / "list.csv").write_text("weld,wall\nW-1,8")
    for change in (
        lambda: write_photo(photo, 1),
        lambda: shutil.copy(*model_files("contour"), model),
        lambda: limits.write_text("{title: Other, rules: []}"),
        lambda: weld("import", tmp_path / "list.csv", "--out", tmp_path / "out"),
        lambda: [path.unlink() for path in tmp_path.glob("out/*/report.html")],
    ):
        change()
        assert [repeated(), repeated()] == [True, False]


def test_one_recording_cannot_be_two_joints(tmp_path):
    for name in ("W-1", "W-2"):
        write_photo(tmp_path / name / "a.png", 0)
    (tmp_path / "list.csv").write_text("weld\nW-1\nW-2")
    status, _, error = weld(*arguments(tmp_path, tmp_path / "out"))
    assert (status, "W-2: a copy of" in error) == (1, True)


def test_a_worker_that_crashes_takes_only_its_own_input():
    with on_each_core(eval, 1000) as workers:
        crash, threads = map(workers.start, ("os._exit(9)", "len(os.sched_getaffinity(0))"))
        with pytest.raises(InputError, match="died"):
            crash()
        assert threads() == 1


def test_one_photo_loads_only_what_it_needs(season, tmp_path):
    code = "import sys; from weld_bringup.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "inspect", season / "day0" / "W-0", "--out", tmp_path, *FAST]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "distributed", "flask", "openpyxl", "pikepdf", "typst", "rosbags", "scipy"} & set(loaded)
