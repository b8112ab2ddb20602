"""The crew's work, step by step: ready, driving, judging, the verdict, and the next weld."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil

from weld_bringup.crew.calibration_guide import CalibrationGuide
from weld_bringup.crew.examiner import Examiner, Report, explained
from weld_bringup.crew.folder import Bookmark, CrewFolder, LastLap
from weld_bringup.crew.guidance import Guide
from weld_bringup.crew.joint_bag import JointBag, heading_to_continue
from weld_bringup.crew.lap_run import LapRun
from weld_bringup.crew.logbook import Logbook
from weld_bringup.crew.message import Message
from weld_bringup.crew.recorder import Recorder
from weld_bringup.crew.status import Check, Fault, Guidance, Outcome, Phase, Status, WeldCard
from weld_bringup.crew.viewfinder import Viewfinder
from weld_camera_driver.pace import Pace
from weld_core.errors import InputError
from weld_core.rig_settings import CameraRig
from weld_core.settings import Job, Voting, json_object
from weld_records.lists.names import full_name
from weld_verdict.limits.limits_file import standard_of

_CHECK_EVERY_S = 1.0


def _battery_percent() -> int | None:
    """Only a battery that the kernel knows, such as a UPS board's with its overlay."""
    try:
        battery = psutil.sensors_battery()
    except OSError:
        return None
    return round(battery.percent) if battery else None


def _name_of(job: Job) -> str | None:
    return job.weld and full_name(job.line, job.weld)


class Station:
    """It observes the recorder, so a joint may be started from the page, the button or ROS alike.

    The recorder's lock guards its state. Each action raises `InputError`, with the reason, if it cannot be done now.
    """

    def __init__(self, folder: CrewFolder, recorder: Recorder, rig: CameraRig, job: Job, voting: Voting) -> None:
        """`job` applies to every weld, but for its `weld`, which is the first to drive."""
        self.folder, self.lock = folder, recorder.lock
        self.viewfinder, self.logbook = Viewfinder(), Logbook(folder.out)
        #: By device. Whoever reads the devices keeps it up to date.
        self.faults: dict[str, Fault] = {}
        #: It changes whenever a tap on the page would come to mean something else.
        self.step = secrets.token_hex(8)
        self._recorder, self._rig, self._defaults = recorder, rig, replace(job, weld=None)
        self._examiner = Examiner(folder, self.logbook, voting)
        self._pace, self._guide = Pace(rig), Guide()
        self._checks: tuple[Check, ...] = ()
        self._run: LapRun | None = None
        self._calibration: CalibrationGuide | None = None
        self._starting, self._closing = True, threading.Event()
        self._bookmark = Bookmark(job) if job.weld else folder.bookmark() or Bookmark(job)
        self.read_list()
        recorder.observers.append(self)
        #: Laps are judged and filed one after another.
        self._worker = ThreadPoolExecutor(1)
        self._worker.submit(self._start_up)
        self._checker = threading.Thread(target=self._keep_checking, daemon=True)
        self._checker.start()

    def close(self) -> None:
        """An open lap is closed and filed first."""
        self._closing.set()
        self._recorder.stop()
        self._worker.shutdown()
        self._checker.join()

    # What the crew sees.

    @property
    def phase(self) -> Phase:
        if self._run:
            return Phase.DRIVING if self._recorder.bag else Phase.JUDGING
        if self._starting:
            return Phase.STARTING
        if self._calibration:
            return Phase.CALIBRATING
        return Phase.VERDICT if self._bookmark.last_lap else Phase.READY

    def status(self) -> Status:
        with self.lock:
            phase, bookmark, run = self.phase, self._bookmark, self._run
            status = Status(
                step=self.step,
                phase=phase,
                weld=self._card(),
                welds_left=len(self.to_drive),
                blocked=self._blocked() if phase in (Phase.READY, Phase.VERDICT) else "",
                notice=bookmark.notice,
                faults=tuple(filter(None, [*(each.text for each in list(self.faults.values())), self._pace.warning])),
                disk_free_gb=round(self.folder.free_bytes() / 1e9, 1),
                battery_percent=_battery_percent(),
                can_calibrate=self._rig.calibration is not None,
                checks=self._checks if phase == Phase.READY else (),
                calibration=self._calibration.step if self._calibration else None,
            )
        if run:
            return replace(status, guidance=self._guidance(run))
        if phase == Phase.VERDICT and bookmark.last_lap:
            return replace(status, outcome=self._outcome(bookmark.last_lap))
        return status

    def _outcome(self, lap: LastLap) -> Outcome:
        try:
            return self.logbook.outcome(lap.inspection, lap.whole) if lap.inspection else Outcome(None)
        except (InputError, OSError) as error:
            return Outcome(None, remarks=(explained(error),))

    def _guidance(self, run: LapRun) -> Guidance:
        lap = run.so_far
        return self._guide.guidance(lap, run.drive(lap), self._recorder.angle, self._pace.top_speed_mm_s)

    def _job(self) -> Job:
        """The weld in hand, with what the list says of it."""
        return self._completed(self._bookmark.job) if self._bookmark.job.weld else Job()

    def _completed(self, job: Job) -> Job:
        return self._welds.complete(job, Path("/"))  # It has no recording yet that the list could name.

    def _card(self) -> WeldCard:
        try:
            job = self._job()
            title = standard_of(job).title
        except InputError:  # `_blocked` names it.
            job, title = self._bookmark.job, self._bookmark.job.standard or ""
        return WeldCard(_name_of(job), job.wall_mm, job.diameter_mm, title, self._bookmark.job.operator)

    def _blocked(self) -> str:
        try:
            standard_of(job := self._job())
        except InputError as error:
            return str(error)
        reasons = [
            self.folder.lack_of_room(),
            *(fault.text for fault in list(self.faults.values()) if fault.blocks),
            self.viewfinder.lack(),
            "" if job.weld else "Choose a weld",
            "" if job.wall_mm else "Enter the wall: it is never assumed",
        ]
        return next(filter(None, reasons), "")

    # What the crew does.

    def start(self) -> None:
        with self.lock:
            self._require(Phase.READY, can_drive=True)
            self._recorder.start(self._job())

    def stop(self) -> None:
        with self.lock:
            self._require(Phase.DRIVING)
            self._recorder.stop()

    def finish(self) -> None:
        """Drive what the last lap has left unseen."""
        with self.lock:
            self._require(Phase.VERDICT, can_drive=True)
            last = self._bookmark.last_lap
            if not (last and last.inspection and self._outcome(last).next_action == "finish"):
                raise InputError("This lap cannot be finished: drive it again")
            self._guide = Guide(self.logbook.unseen(last.inspection))
            self._recorder.open(self.folder.set_aside, heading_to_continue(self.folder.bags / last.bag))

    def again(self) -> None:
        """Get ready for a new lap of the same weld."""
        with self.lock:
            self._require(Phase.VERDICT)
            self._turn_to(Bookmark(self._bookmark.job))

    def next(self) -> None:
        with self.lock:
            self._require(Phase.VERDICT)
            done = self._bookmark.job
            self._bookmark = Bookmark(replace(self._defaults, operator=done.operator))
            self.read_list(after=_name_of(done))

    def choose(self, weld: str, wall_mm: float | None, standard: str | None, operator: str | None) -> None:
        """What is left empty comes from the list."""
        with self.lock:
            self._require(Phase.READY)
            if not weld.strip():
                raise InputError("Enter the weld's number")
            job = replace(
                self._defaults,
                weld=weld.strip(),
                wall_mm=self._defaults.wall_mm if wall_mm is None else wall_mm,
                standard=standard or self._defaults.standard,
                operator=operator or self._defaults.operator,
            )
            self._welds = self.logbook.welds()
            standard_of(self._completed(job))
            self._turn_to(Bookmark(job, notice=f"{job.weld} is not in the weld list." * self._welds.lacks(job)))

    def read_list(self, after: str | None = None) -> None:
        """Take in the weld list as it is now and, if no weld is in hand, turn to its next."""
        with self.lock:
            self._welds, self.to_drive = self.logbook.welds(), self.logbook.to_drive(after)
            job = self._bookmark.job
            self._turn_to(replace(self._bookmark, job=replace(job, weld=job.weld or next(iter(self.to_drive), None))))

    def begin_calibration(self, square_mm: float) -> None:
        with self.lock:
            self._require(Phase.READY)
            self._calibration = CalibrationGuide(self._rig, square_mm)
            self._turn_to(replace(self._bookmark, notice=""))

    def take_pose(self) -> None:
        with self.lock:
            self._calibrating().take(self.viewfinder.pair())
            self._turn_to(self._bookmark)

    def end_calibration(self, keep: bool) -> None:
        with self.lock:
            guide = self._calibrating()
            notice = guide.solve() if keep else ""
            self._calibration = None
            self._turn_to(replace(self._bookmark, notice=notice))

    def _calibrating(self) -> CalibrationGuide:
        self._require(Phase.CALIBRATING)
        assert self._calibration
        return self._calibration

    def _require(self, phase: Phase, can_drive: bool = False) -> None:
        if self.phase != phase:
            raise InputError(f"The trolley is {self.phase}, not {phase}")
        if can_drive and (blocked := self._blocked()):
            raise InputError(blocked)

    def _turn_to(self, bookmark: Bookmark) -> None:
        self._bookmark, self.step = bookmark, secrets.token_hex(8)
        self.folder.save(bookmark)

    # What the recorder says.

    def opened(self, bag: JointBag) -> None:
        self._calibration, self._checks, last = None, (), self._bookmark.last_lap
        earlier = self.folder.bags / last.bag if last and bag.heading.continues else None
        self._run = run = LapRun(bag, earlier)
        if not earlier:
            self._guide, last = Guide(), None
        self._examiner.expect(earlier or bag.path, finishing=bool(earlier))
        self._turn_to(Bookmark(Job.of(json_object(bag.heading.job)), last))
        self._worker.submit(self._examine, run, self._guide)

    def heard(self, message: Message, recorded: bool) -> None:
        self.viewfinder.add(message)
        if message.is_picture and message.side == "left":
            self._pace.add(message.stamp_ns)
        if recorded and self._run:
            self._run.add(message)

    def closed(self, bag: JointBag) -> None:
        self.step = secrets.token_hex(8)
        if self._run:
            self._run.end()

    # On threads of their own.

    def _start_up(self) -> None:
        try:
            reports = list(self._examiner.recover())
        except Exception as error:  # The page must come up, and say so.
            reports = [Report(None, f"Earlier laps could not be filed: {explained(error)}.")]
        with self.lock:
            self._starting = False
            if reports and not self._run:
                self._show(replace(reports[-1], notice=" ".join(report.notice for report in reports)))

    def _examine(self, run: LapRun, guide: Guide) -> None:
        def end_drive() -> None:
            with self.lock:
                if self._recorder.bag is run.bag:
                    self._recorder.stop()

        def end_if_finished() -> None:
            if guide.has_finished(run.so_far, run.drive(run.so_far)):
                end_drive()

        try:
            report = self._examiner.examine(run, end_if_finished, end_drive)
        except Exception as error:  # Or the page would say "Judging" for ever.
            end_drive()
            report = Report(LastLap(run.bag.path.name, None), f"The lap could not be filed: {explained(error)}.")
        with self.lock:
            if self._run is run:  # Through ROS, the next joint may have begun already.
                self._run = None
                self._show(report)
        self._examiner.tidy()

    def _show(self, report: Report) -> None:
        job = report.job or self._bookmark.job
        self._turn_to(Bookmark(job, report.lap or self._bookmark.last_lap, report.notice))
        if report.lap and report.lap.inspection:
            self.to_drive = [number for number in self.to_drive if number != _name_of(job)]

    def _keep_checking(self) -> None:
        while not self._closing.wait(_CHECK_EVERY_S):
            if self.phase == Phase.READY:
                try:
                    self._checks = self.viewfinder.checks(list(self._recorder.mounts.values()))
                except Exception as error:  # A picture that breaks the checks must not end them.
                    self._checks = (Check("Cameras", False, explained(error)),)
