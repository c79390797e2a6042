"""The examples in docs/api.md, run as they are written against `fewlabel serve`."""

import re
import sys
import threading
from pathlib import Path

import pytest

from tests.programs import find_program
from tests.service.receiver import Receiver
from tests.system.install import Http, Install, wait_for

pytestmark = pytest.mark.long
MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text()


def example(language, having):
    blocks = re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return next(block for block in blocks if having in block)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("manual")) as install:
        install.env["FEWLABEL_WEBHOOK_NETWORKS"] = "127.0.0.1"
        token = install.run("adduser", "owner").splitlines()[-1]
        install.env |= {"URL": install.serve()[1], "TOKEN": token}
        yield install


def test_the_walk_through_with_curl_ends_in_the_export(served):
    find_program("curl"), find_program("jq")
    served.command = [find_program("bash"), "-eo", "pipefail"]
    printed = served.run("-c", example("sh", "curl"))
    assert '"human":3' in printed
    assert "3,Where is my parcel?,delivery,human," in printed


def test_the_walk_through_in_python_ends_in_a_labelled_frame(served):
    check = """
pd.testing.assert_frame_equal(labelled[frame.columns], frame, check_names=False)
right = labelled["label"] == truth.astype(str)
assert right[labelled["label_source"] == "human"].all() and right.mean() > 0.93
"""
    served.command = [sys.executable]
    printed = served.run("-c", example("python", "pandas") + check)
    counts = dict(re.findall(r"^(human|accepted) +(\d+)", printed, re.MULTILINE))
    assert int(counts["human"]) + int(counts["accepted"]) == 1797
    assert int(counts["accepted"]) > int(counts["human"])


def test_the_signature_check_accepts_a_real_delivery_and_no_changed_one(served):
    api, defined = Http(served.env["URL"], served.env["TOKEN"]), {}
    exec(example("python", "is_genuine"), defined)
    path = f"datasets/{api('POST', 'datasets/', json={'name': 'd', 'kind': 'text'})['id']}/"
    with Receiver() as receiver:
        url = f"http://127.0.0.1:{receiver.server_port}/"
        secret = api("POST", f"{path}webhooks/", json={"url": url})["secret"]
        threading.Thread(target=receiver.handle_request, daemon=True).start()
        api("POST", f"{path}imports/", files={"file": ("rows.csv", "text\none")})
        (request,) = wait_for(lambda: receiver.got)
    assert receiver.messages[0]["type"] == "import.done"
    assert receiver.messages[0]["data"]["dataset"]["counts"]["items"] == 1
    assert defined["is_genuine"](secret, request.headers, request.body)
    assert not defined["is_genuine"](secret, request.headers, request.body + b" ")
