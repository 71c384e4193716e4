import hashlib

import pytest

from scenemime.errors import SetupError
from scenemime.perception import weights


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A stand-in for the release, served from a file, on a machine with an empty cache and no npm."""
    folder = tmp_path / "package"
    folder.mkdir()
    for name in weights.SHA256:
        (folder / name).write_text(name)
        monkeypatch.setitem(weights.SHA256, name, hashlib.sha256(name.encode()).hexdigest())
    monkeypatch.setattr(weights, "FILES_URL", folder.as_uri())
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("SCENEMIME_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("SCENEMIME_MODELS", raising=False)
    return folder


def test_the_first_use_downloads_and_says_so_and_the_second_does_not(package):
    messages = []
    assert not weights.pose_weights_ready()
    for _ in range(2):
        assert weights.pose_weights(lambda _, text: messages.append(text)).landmarks.read_text() == weights.LANDMARKS
    assert weights.pose_weights_ready()
    assert len(messages) == 1


def test_a_download_with_the_wrong_checksum_is_not_kept(package, monkeypatch):
    monkeypatch.setitem(weights.SHA256, weights.LANDMARKS, "0" * 64)
    with pytest.raises(SetupError, match="wrong checksum"):
        weights.pose_weights()
    assert not weights.pose_weights_ready()


def test_a_failed_download_says_how_to_do_it_by_hand(package):
    (package / weights.LANDMARKS).unlink()
    with pytest.raises(SetupError, match="SCENEMIME_MODELS"):
        weights.pose_weights()


def test_a_named_folder_is_used_and_checked(package, monkeypatch):
    monkeypatch.setenv("SCENEMIME_MODELS", str(package))
    assert weights.pose_weights().detector == package / weights.DETECTOR
    (package / weights.DETECTOR).write_text("another release")
    with pytest.raises(SetupError, match="damaged or of another release"):
        weights.pose_weights()
    (package / weights.DETECTOR).unlink()
    with pytest.raises(SetupError, match="without the pose weights"):
        weights.pose_weights()
