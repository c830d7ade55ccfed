"""Damage, colleagues, a folder that cannot be written, and the limit."""

import errno
import os
import stat
import time
from pathlib import Path

import numpy as np
import pytest
from support.commands import hepatomics

from hepatomics.runtime.cache import Cache
from hepatomics.runtime.eviction import evict, limit_gb, set_limit
from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.session import RunOptions, open_session

KEYS = [digit * 64 for digit in "abcdef"]


def file_of(folder, key):
    return folder / key[:2] / f"{key}.entry"


def kept(folder):
    return [number for number, key in enumerate(KEYS) if file_of(folder, key).exists()]


def filled(folder):
    """Entries of 0.1 MB; the first has been unused for longest."""
    for number, key in enumerate(KEYS):
        Cache(folder).save(key, np.zeros(12_500))
        os.utime(file_of(folder, key), (0, time.time() - 1000 + number))
    return Cache(folder)


def refuse(number):
    def refusing(*_, **__):
        raise OSError(number, os.strerror(number))

    return refusing


def test_a_flipped_bit_or_a_cut_anywhere_is_a_miss(tmp_path):
    cache, key = Cache(tmp_path), KEYS[0]
    cache.save(key, {"numbers": np.arange(4.0)})
    sound = file_of(tmp_path, key).read_bytes()
    for place in range(0, len(sound), 3):
        flipped = bytearray(sound)
        flipped[place] ^= 1 << place % 8
        for damaged in (flipped, sound[:place]):
            file_of(tmp_path, key).write_bytes(damaged)
            assert cache.load({"a": key}) == {}
    assert cache.value(key, lambda: "new") == cache.value(key, pytest.fail) == "new"


def test_an_entry_under_another_name_and_a_folder_in_its_place_are_misses(tmp_path):
    cache = filled(tmp_path)
    file_of(tmp_path, KEYS[0]).replace(file_of(tmp_path, KEYS[1]))
    file_of(tmp_path, KEYS[0]).mkdir()
    assert [cache.value(key, lambda: "new") for key in KEYS[:2]] == ["new", "new"]
    assert not list(tmp_path.glob("*/.*")), "no draft is left"


def test_a_colleagues_entry_is_a_hit_although_it_cannot_be_touched(tmp_path, monkeypatch):
    Cache(tmp_path / "there").save(KEYS[0], 7)
    (tmp_path / "there").rename(tmp_path / "here")
    monkeypatch.setattr(os, "utime", refuse(errno.EPERM))
    assert Cache(tmp_path / "here").value(KEYS[0], pytest.fail) == 7


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX rights")
@pytest.mark.parametrize(
    ("folder", "shelf", "entry"),
    [(0o2770, 0o2770, 0o660), (0o777, 0o777, 0o666), (0o1777, 0o1777, 0o600), (0o755, 0o700, 0o600)],
    ids=["a group's", "everyone's", "a public place", "one's own"],
)
def test_entries_are_for_those_who_may_write_to_the_folder(tmp_path, folder, shelf, entry):
    tmp_path.chmod(folder)
    before = os.umask(0o077)
    try:
        Cache.open(tmp_path).save(KEYS[0], 7)
    finally:
        os.umask(before)
    file = file_of(tmp_path, KEYS[0])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, file.parent, file)] == [folder, shelf, entry]


def test_a_cache_that_cannot_be_made_is_named_once_and_stays_out_of_the_results(tmp_path):
    (tmp_path / "file").touch()
    monitor, said = Monitor(), []
    monitor.say = said.append
    with open_session(RunOptions(1, cache=tmp_path / "file" / "cache", monitor=monitor)) as session:
        assert session.cache.value(KEYS[0], lambda: 7) == 7
    assert len(said) == 1 and "cannot be written" in said[0] and not session.notes


def test_a_cache_that_fills_up_still_gives_what_it_has(tmp_path, monkeypatch):
    monitor, said = Monitor(), []
    monitor.say = said.append
    with open_session(RunOptions(1, cache=tmp_path, monitor=monitor)) as session:
        session.cache.save(KEYS[0], 7)
        monkeypatch.setattr(Path, "write_bytes", refuse(errno.ENOSPC))
        monkeypatch.setattr("tempfile.TemporaryFile", refuse(errno.ENOSPC))
        assert [session.cache.value(key, lambda: 8) for key in KEYS[:2]] == [7, 8]
    assert len(said) == 1 and os.strerror(errno.ENOSPC) in said[0]


def test_the_least_recently_used_go_when_a_command_ends(tmp_path):
    filled(tmp_path)
    set_limit(tmp_path, 0.00035)
    with open_session(RunOptions(1, cache=tmp_path)) as session:
        session.cache.value(KEYS[1], pytest.fail)
        assert len(kept(tmp_path)) == 6
    assert kept(tmp_path) == [1, 4, 5]


def test_old_entries_and_a_killed_runs_drafts_go_and_a_draft_being_written_stays(tmp_path):
    filled(tmp_path)
    old, new = (file_of(tmp_path, key).with_name(f".{'a' * 12}-{key}.entry") for key in KEYS[:2])
    old.touch()
    new.touch()
    os.utime(old, (0, time.time() - 2 * 86_400))
    os.utime(file_of(tmp_path, KEYS[2]), (0, time.time() - 91 * 86_400))
    evict(tmp_path)
    assert (kept(tmp_path), old.exists(), new.exists()) == ([0, 1, 3, 4, 5], False, True)


def test_the_command_shows_limits_and_clears(tmp_path):
    assert "0 entries" in hepatomics("cache", "--cache", tmp_path / "none").out
    assert not (tmp_path / "none").exists()
    filled(tmp_path)
    assert "6 entries (0.6 MB). Its limit is 10 GB." in hepatomics("cache", "--cache", tmp_path).out
    assert "2 entries" in hepatomics("cache", "--cache", tmp_path, "--limit-gb", 0.00025).out
    assert "Deleted 2 entries (0.2 MB)" in hepatomics("cache", "--cache", tmp_path, "--clear").out
    for wrong in ("-1", "nan", "inf"):
        assert "number of gigabytes" in hepatomics("cache", "--cache", tmp_path, "--limit-gb", wrong, status=2).err
    assert (kept(tmp_path), limit_gb(tmp_path)) == ([], 0.00025)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_clearing_deletes_nothing_but_entries(tmp_path):
    folder = filled(tmp_path / "cache").folder
    elsewhere = tmp_path / "elsewhere" / f"{'0' * 64}.entry"
    shelf = folder / KEYS[0][:2]
    others = [folder / "cohort.csv", shelf / "my.entry", shelf / elsewhere.name, folder / "scans" / elsewhere.name]
    for path in (*others, elsewhere):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    (folder / "00").symlink_to(elsewhere.parent)
    hepatomics("cache", "--cache", folder, "--clear")
    assert kept(folder) == [] and all(path.exists() for path in (*others, elsewhere))
