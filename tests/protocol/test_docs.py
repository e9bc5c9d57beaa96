"""The protocol's pages say exactly what the operations' types do."""

import json
import re
from pathlib import Path

import pytest

from runa_core.errors import ErrorCode
from runa_core.ops.messages import REQUESTS
from runa_core.ops.table import handler_for
from runa_ws import frames
from tests.protocol import reference

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("protocol*.md"))
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
SECTIONS = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", TEXT, re.M | re.S))


def test_every_operation_and_notification_has_a_section_and_no_other_does():
    assert SECTIONS.keys() == reference.MESSAGES.keys()


@pytest.mark.parametrize("name", reference.MESSAGES)
def test_a_section_gives_the_parameters_and_the_result(name):
    said = re.findall(r"^(?:Params|Result|Fields): .*", SECTIONS[name], re.M)
    assert said == reference.section_lines(reference.MESSAGES[name])


def test_every_type_has_a_row_with_its_fields():
    rows = dict(re.findall(r"^\| `([A-Z]\w+)` \| ((?:`\w+: |those of )[^|]*?|) ?\|", TEXT, re.M))
    assert rows == reference.type_fields(reference.MESSAGES.values())


def test_every_error_code_is_listed_and_no_other_is():
    tables = "".join(re.findall(r"^\| code \|.*?(?=\n\n|\Z)", TEXT, re.M | re.S))
    assert set(re.findall(r"^\| `(\w+)` \|", tables, re.M)) == set(ErrorCode)


@pytest.mark.parametrize("name", REQUESTS)
def test_every_operation_has_a_handler(name):
    assert callable(handler_for(REQUESTS[name]))


def test_the_example_request_is_a_valid_one():
    line = next(line for line in TEXT.splitlines() if '"op": "send_message"' in line)
    call_id, request = frames.decode_request(line)
    assert json.loads(frames.encode_request(call_id, request)) == json.loads(line)
