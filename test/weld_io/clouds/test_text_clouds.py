import numpy as np
import pytest

from commands import refusal
from weld_io.clouds.reader import read_points

HEADERS = {
    "ply": "ply\nformat ascii 1.0\nelement vertex 2\n"
    "property float x\nproperty float y\nproperty float z\nend_header\n",
    "pcd": "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n",
}


@pytest.mark.parametrize("suffix", HEADERS)
@pytest.mark.parametrize("command", ["pipes", "inspect"])
@pytest.mark.parametrize(
    ("last", "message"),
    [("1,5 2,25 3,0", "decimal points"), ("1.5 2.25", "not 3 numbers"), ("1 x 3", "not 3 numbers"), ("", "cut off")],
)
def test_a_point_that_is_not_numbers_is_one_line(tmp_path, suffix, command, last, message):
    (path := tmp_path / f"a.{suffix}").write_text(f"{HEADERS[suffix]}0 1 2\n{last}\n")
    assert message in refusal(command, path, *(["--out", tmp_path / "out"] if command == "inspect" else []))


@pytest.mark.parametrize("suffix", HEADERS)
def test_windows_line_ends_and_exponents_are_read(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}").write_text(f"{HEADERS[suffix]}0 1 2 \n1.5E+00 2.25 -3", newline="\r\n")
    assert read_points(path)[0].tolist() == [[0, 1, 2], [1.5, 2.25, -3]]


def test_a_binary_pcd_keeps_its_doubles(tmp_path):
    points = np.array([[500_000.0001, 5_400_000.0002, 120.0003], [np.nan, 0, 0]])
    header = "VERSION .7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA binary\n"
    (tmp_path / "map.pcd").write_bytes(header.encode() + points.tobytes())
    assert read_points(tmp_path / "map.pcd")[0].tolist() == points[:1].tolist()
