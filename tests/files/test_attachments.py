from pathlib import Path

from react_cli.files.attachments import gather
from react_cli.files.changes import digests


def test_an_attached_file_counts_as_read_and_wins_over_a_resource():
    Path("a:b").write_text("on disk")
    question = gather("See @a:b and @a:c.", read_resource=lambda name: [(name, b"served")])
    assert question.attached == "Contents of a:b:\non disk\n\nContents of a:c:\nserved"
    assert question.read == digests("a:b") != {}
