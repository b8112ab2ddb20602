"""weld from Python: the names that programs may rely on. Bad input raises `InputError`, with one line that says why."""

from weld_bringup.batches.batch import Failed, Inspected, inspect_all
from weld_bringup.jobs.detecting import detector
from weld_bringup.jobs.measuring import measure
from weld_bringup.jobs.registering import hand_over, verify_hand_over
from weld_bringup.jobs.stereo import MatchedPair, match_pair
from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.pipe_settings import CameraSource, Curation, LidarSource, PipeSearch, Splitting
from weld_core.radiograph_settings import Radiography
from weld_core.settings import Detecting, Job, Topics, Voting
from weld_pipes.camera.segmenter import Segmenter
from weld_pipes.flights.sources import pipes_in
from weld_pipes.labels.dataset import DataSet
from weld_pipes.lidar.cylinders import find_pipes
from weld_pipes.pipe import Pipe
from weld_records.joints.signature import Signature
from weld_records.register import Register
from weld_verdict.joints.decisions import Decision

__all__ = [
    "CameraSource",
    "Curation",
    "DataSet",
    "Decision",
    "Detecting",
    "Detections",
    "Failed",
    "InputError",
    "Inspected",
    "Job",
    "LidarSource",
    "MatchedPair",
    "Pipe",
    "PipeSearch",
    "Radiography",
    "Register",
    "Segmenter",
    "Signature",
    "Splitting",
    "Topics",
    "Voting",
    "detector",
    "find_pipes",
    "hand_over",
    "inspect_all",
    "match_pair",
    "measure",
    "pipes_in",
    "verify_hand_over",
]
