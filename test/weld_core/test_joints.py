from dataclasses import replace

from weld_core.joints import JointGate, JointState
from weld_core.samples import Fix
from weld_core.settings import Job


def feed(gate, stream, *stamps):
    for stamp in stamps:
        gate.add(stream, Fix(stamp, 0, 0, True))


def test_a_joint_gets_its_own_samples_whatever_overtakes_what():
    gate, first = JointGate(), JointState("a", "{}", "{}", 10)
    feed(gate, "left", 9, 10, 11)
    gate.announce(first)
    assert gate.open_next() == first
    assert [each.stamp_ns for each in gate.take()] == [10, 11]
    gate.announce(replace(first, last_ns={"left": 12, "imu": 13}))
    gate.announce(JointState("b", "{}", "{}", 20))
    feed(gate, "left", 12, 15, 21)
    assert ([each.stamp_ns for each in gate.take()], gate.awaited()) == ([12], ["imu"])
    feed(gate, "imu", 13)
    assert ([each.stamp_ns for each in gate.take()], gate.awaited()) == ([13], [])
    gate.close()
    assert gate.open_next().key == "b"
    assert ([each.stamp_ns for each in gate.take()], gate.awaited()) == ([21], None)


def test_a_joint_that_ended_before_the_node_began_is_passed_over():
    gate = JointGate()
    gate.announce(JointState("a", "{}", "{}", 10, {"left": 12}))
    assert gate.open_next() is None


def test_options_go_over_what_the_trolley_recorded():
    job = Job(standard="iso5817-c").over('{"wall_mm": 8, "weld": "007", "standard": "iso5817-d"}')
    assert (job.wall_mm, job.weld, job.standard) == (8, "007", "iso5817-c")
