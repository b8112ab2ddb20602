"""The voting node as the workstation runs it: it also publishes the defects, and files each joint's report."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

from weld_core.errors import InputError
from weld_core.findings import Finding
from weld_core.frames import PIPE
from weld_core.joints import JointState
from weld_core.rig_settings import Reporting
from weld_core.settings import Job, json_object
from weld_fusion.judging import LapResult
from weld_fusion.voting_node import VotingNode
from weld_io.conversion.messages import Fields, header_fields
from weld_records.joint_result import provisional_defects, result_fields
from weld_records.register import Register
from weld_records.results.band import Band
from weld_records.results.draft import lap_draft
from weld_records.results.record import Provenance, lap_record
from weld_ros.base_node import ERROR
from weld_ros.joint_messages import JOINT_RESULT
from weld_surface.lap_messages import Stretch


class ReportNode(VotingNode):
    def __init__(self) -> None:
        super().__init__()
        self._out = Path(self.settings(Reporting).out).expanduser().resolve()
        self._defects = self.outlet("weld_interfaces/msg/Defects", "lap/defects", 1, latched=True)
        self._results = self.outlet(JOINT_RESULT, "joint/result", 10, latched=True)

    @property
    def watched(self) -> bool:
        return super().watched or self._defects.wanted

    def show(self, joint: JointState, findings: Sequence[Finding], latest: Stretch | None) -> None:
        super().show(joint, findings, latest)
        header = header_fields(latest.stamp_ns if latest else joint.start_ns, PIPE)
        defects = provisional_defects(findings, latest.layout.diameter) if latest else []
        self._defects.send({"header": header, "joint_key": joint.key, "provisional": True, "defects": defects})

    def conclude(self, joint: JointState, job: Job, result: LapResult | None, error: str) -> None:
        super().conclude(joint, job, result, error)
        fields: Fields = {"joint_key": joint.key, "weld": job.weld or "", "line": job.line or "", "error": error}
        try:
            if result:
                fields |= self._save(joint, job, result)
                self._defects.send({name: fields[name] for name in ("header", "joint_key", "defects")})
                self.get_logger().info(
                    f"{fields['verdict'].upper()}, joint {fields['joint_verdict']}: {fields['report']}"
                )
        except (InputError, OSError) as problem:
            fields["error"] = str(problem)
        self.trouble("report", fields["error"], ERROR)
        self._results.send(fields)

    def _save(self, joint: JointState, job: Job, result: LapResult) -> Fields:
        name, sha256 = joint.replay_of or (
            f"live, recorded as {joint.key}",
            hashlib.sha256(joint.key.encode()).hexdigest(),
        )
        live_at_ns = None if joint.replay_of else time.time_ns()
        record = lap_record(
            result, Provenance(name, sha256, job, self.voting, json_object(joint.calibration), live_at_ns)
        )
        with Register(self._out) as register:
            filed = register.file(lap_draft(record, Band.of(result)))
            register.publish()
            fields = result_fields(register, filed, record)
        return fields | {"header": header_fields(result.where.first_stamp_ns or 0, PIPE)}
