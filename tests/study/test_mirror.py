from pathlib import Path

from agrl.study.sweep.mirror import Mirror, read_files, write_files

STATE = "checkpoint/state.safetensors"


def test_files_are_sent_once_and_only_with_a_checkpoint(tmp_path):
    write_files(tmp_path, {"config.json": b"the node's own"})
    mirror = Mirror(tmp_path)
    write_files(tmp_path, {"checkpoint/steps-0-9": b"a", ".lock": b"", "model.partial": b""})
    assert mirror.new_checkpoint() == {}
    write_files(tmp_path, {STATE: b"1"})
    assert mirror.new_checkpoint() == {"checkpoint/steps-0-9": b"a", STATE: b"1"}
    write_files(tmp_path, {"metrics.jsonl": b"more"})
    assert mirror.new_checkpoint() == {}
    assert mirror.changes() == {"metrics.jsonl": b"more"}


def test_a_checkpoint_that_is_replaced_while_it_is_read_is_not_sent(tmp_path, monkeypatch):
    def read_and_be_overtaken(path):
        monkeypatch.undo()
        write_files(tmp_path, {"checkpoint/steps-0-9": b"a", STATE: b"22"})
        return path.read_bytes()

    mirror = Mirror(tmp_path)
    write_files(tmp_path, {STATE: b"1"})
    monkeypatch.setattr(Path, "read_bytes", read_and_be_overtaken)
    assert mirror.new_checkpoint() == {}
    assert mirror.new_checkpoint() == read_files(tmp_path)
