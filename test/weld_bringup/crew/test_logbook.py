from pathlib import Path

from joints import lap
from weld_bringup.crew.logbook import Logbook
from weld_core.settings import Job
from weld_records.lists.welds import Weld
from weld_records.register import Register


def test_the_crew_is_offered_each_lines_welds_by_their_full_names(tmp_path):
    with Register(tmp_path) as register:
        register.add_welds([Weld("1", 8, line="A"), Weld("2", 8, line="A"), Weld("1", 6, line="B")])
    logbook = Logbook(tmp_path)
    logbook.file(lap("a", weld="1", line="A"))
    assert logbook.to_drive(after="A/2") == ["B/1", "A/2"]
    job = logbook.welds().complete(Job(weld="B/1"), Path("/"))
    assert (job.line, job.weld, job.wall_mm) == ("B", "1", 6)
    stray = logbook.file(lap("b", weld="3", line="A"))
    assert logbook.outcome(stray, bag_is_whole=True).remarks == ("A/3 is not in the weld list.",)
