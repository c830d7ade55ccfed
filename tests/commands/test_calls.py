from support.commands import hepatomics as command

import hepatomics


def test_init_writes_what_the_command_writes(tmp_path):
    (tmp_path / "scans" / "P1").mkdir(parents=True)
    for name in ("image.nrrd", "mask.nrrd"):
        (tmp_path / "scans" / "P1" / name).touch()
    command("init", "vetc-ct", tmp_path / "a", "--from", tmp_path / "scans")
    files = hepatomics.init("vetc-ct", str(tmp_path / "b"), patients=str(tmp_path / "scans"))
    assert [file.read_bytes() for file in files] == [(tmp_path / "a" / file.name).read_bytes() for file in files]
    assert "P1/mask.nrrd" in files[1].read_text(encoding="utf-8")
