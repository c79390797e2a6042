import pytest

from tests.faults.launch import MODES, can_mount, run_campaign
from tests.programs import find_program


@pytest.mark.long
@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_lost_and_the_loop_finishes_after_each_kind_of_fault(mode):
    if mode == "servers":
        find_program("initdb")
        find_program("redis-server")
    found = run_campaign(mode)
    assert found["broken"] == []
    assert found["answers"] > 100 and found["certificates"]
    assert len(found["faults"]) == {"embedded": 5, "servers": 7}[mode] + can_mount()
