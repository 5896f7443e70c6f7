"""What --overwrite keeps and removes, and what side files may never replace."""

import os
import stat
import struct

import h5py
import numpy as np
import pytest

from background import Background, unfinished
from setups import Setup
from wrappers import AS_PLAIN_USER, after, in_shell

pytestmark = pytest.mark.quick
as_root = pytest.mark.skipif(os.geteuid(), reason="only root can give a file to others")
BRIEF = 'create("out.h5")["x"] = arange(5)'
SHARDED = 'create("out.h5", shards=param("n", 1))["x"] = arange(param("rows", 10))'
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
WITHOUT_CHOWN = ["setpriv", "--bounding-set", "-chown"]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def files(riffle):
    return sorted(path.name for path in riffle.folder.glob("*.h5"))


def let_read(path, user, name=ACL):
    """Gives the file an ACL under which that user may read it, and its group may not."""
    anyone = 0xFFFFFFFF
    entries = [(1, 7, anyone), (2, 4, user), (4, 0, anyone), (0x10, 4, anyone), (0x20, 0, anyone)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"this file system has no ACLs: {error}")
    return value


@pytest.fixture
def old(riffle):
    return riffle.write("out.h5", old=[1])


class TestPermissions:
    @pytest.mark.parametrize("bits", [0o600, 0o640, 0o666, 0o751], ids=oct)
    def test_mode(self, riffle, old, bits):
        old.chmod(bits)
        result = riffle.run(BRIEF, "--overwrite", wrapper=after("umask 027")).ok()
        assert mode(old) == bits and set(result.datasets()) == {"/x"}

    def test_a_new_file_follows_the_umask(self, riffle):
        riffle.run(BRIEF, "--overwrite", wrapper=after("umask 027")).ok()
        assert mode(riffle.folder / "out.h5") == 0o640

    def test_through_a_link(self, riffle):
        target = riffle.write("real.h5", old=[1])
        target.chmod(0o600)
        (riffle.folder / "out.h5").symlink_to("real.h5")
        riffle.run(BRIEF, "--overwrite").ok()
        assert mode(target) == 0o600

    @as_root
    def test_owner_and_group(self, riffle, old):
        os.chown(old, 1234, 5678)
        riffle.run(BRIEF, "--overwrite").ok()
        assert (old.stat().st_uid, old.stat().st_gid) == (1234, 5678)

    @as_root
    def test_a_group_that_cannot_be_kept(self, riffle, old):
        os.chown(old, -1, 5678)
        old.chmod(0o640)
        result = riffle.run(BRIEF, "--overwrite", wrapper=WITHOUT_CHOWN)
        assert set(result.fails(1, "keep its group 5678").datasets()) == {"/old"}
        assert not unfinished(riffle.folder)
        old.chmod(0o644)  # now it makes no difference
        riffle.run(BRIEF, "--overwrite", wrapper=WITHOUT_CHOWN).ok()

    def test_acl(self, riffle, old):
        acl = let_read(old, 1234)
        riffle.run(BRIEF, "--overwrite").ok()
        assert os.getxattr(old, ACL) == acl

    def test_the_folders_default_acl_adds_nobody(self, riffle, old):
        old.chmod(0o640)
        let_read(riffle.folder, 1234, DEFAULT_ACL)
        riffle.run(BRIEF, "--overwrite").ok()
        assert mode(old) == 0o640 and ACL not in os.listxattr(old)

    def test_new_shards_are_as_private_as_the_old_file(self, riffle, old):
        old.chmod(0o600)
        riffle.run(SHARDED, "--overwrite", params={"n": 3}, ranks=2).ok()
        assert [mode(riffle.folder / name) for name in files(riffle)] == [0o600] * 4

    @pytest.mark.parametrize("wrapper", [[], AS_PLAIN_USER], ids=["as it is", "plain user"])
    def test_write_protected(self, riffle, old, wrapper):
        old.chmod(0o444)
        result = riffle.run(BRIEF, "--overwrite", wrapper=wrapper)
        assert set(result.fails(1, "out.h5", "write-protected").datasets()) == {"/old"}

    def test_nothing_unfinished_is_more_readable(self, riffle, old):
        old.chmod(0o600)
        job = 'x = sin(arange(10**14))\ncreate("out.h5")["x"] = x[x > 2]'
        options = "--overwrite", "--checkpoint", "saved", "--checkpoint-every", "0.01"
        with Background(riffle, Setup(), job, *options, wrapper=after("umask 0")) as run:
            manifest = riffle.folder / "saved/riffle.manifest"
            run.wait_for(manifest.exists)
            assert [mode(riffle.folder / name) for name in unfinished(riffle.folder)] == [0o600] * 2
            assert mode(manifest) == 0o600


class TestOldShards:
    @pytest.mark.parametrize("rows", [0, 2, 100])
    def test_are_removed(self, riffle, rows):
        riffle.run(SHARDED, params={"n": 10, "rows": rows}).ok()
        riffle.run(SHARDED, "--overwrite", params={"n": 2}).ok()
        assert files(riffle) == ["out.0-of-2.h5", "out.1-of-2.h5", "out.h5"]
        riffle.run(BRIEF, "--overwrite").ok()
        assert files(riffle) == ["out.h5"]

    def test_of_a_view_that_does_not_count_them(self, riffle):
        riffle.run(SHARDED, params={"n": 4}).ok()
        with h5py.File(riffle.folder / "out.h5", "a") as view:
            assert view.attrs.pop("riffle_shards") == 4
        riffle.run(BRIEF, "--overwrite").ok()
        assert files(riffle) == ["out.h5"]

    def test_stay_if_the_run_fails(self, riffle):
        riffle.run(SHARDED, params={"n": 2}).ok()
        result = riffle.run(BRIEF + "\nassert sum(arange(9)) < 0", "--overwrite").fails(1)
        assert result.datasets()["/x"].tolist() == list(range(10))

    def test_others_files_stay(self, riffle):
        riffle.run(SHARDED, params={"n": 5}).ok()
        riffle.write("out.0-of-5.h5", unrelated=[1])
        (riffle.folder / "out.1-of-5.h5").chmod(0o444)
        job = 'create("out.h5")["x"] = open("out.2-of-5.h5")["x"]\ncreate("out.3-of-5.h5")["y"] = 1'
        riffle.run(job, "--overwrite").ok()
        assert files(riffle) == [*(f"out.{i}-of-5.h5" for i in range(4)), "out.h5"]

    def test_of_a_view_that_was_renamed_stay(self, riffle):
        riffle.run(SHARDED, params={"n": 2}).ok()
        (riffle.folder / "out.h5").rename(riffle.folder / "kept.h5")
        riffle.run(SHARDED).ok()
        result = riffle.run(SHARDED, "--overwrite").ok()
        assert result.datasets("kept.h5")["/x"].tolist() == list(range(10))


@pytest.mark.parametrize("option", ["--report", "--trace"])
class TestSideFiles:
    @pytest.mark.parametrize("victim", ["runs.txt", "raw.bin", "link"])
    def test_inputs_that_only_the_job_names(self, riffle, option, victim):
        np.arange(4).tofile(riffle.folder / "raw.bin")
        with h5py.File(riffle.folder / "in.h5", "w") as file:
            file.create_dataset("x", (4,), "i8", external=[(riffle.folder / "raw.bin", 0, 32)])
        (riffle.folder / "runs.txt").write_text("in.h5\n")
        (riffle.folder / "link").symlink_to("runs.txt")
        (riffle.folder / "job.rf").write_text('print(total=sum(open("@runs.txt")["x"]))')
        before = (riffle.folder / victim).read_bytes()
        riffle.command("run", "job.rf", option, victim).fails(2, f"{victim} would replace an input")
        assert (riffle.folder / victim).read_bytes() == before

    def test_a_job_on_standard_input(self, riffle, option):
        (riffle.folder / "job.rf").write_text(BRIEF)
        result = riffle.command("run", "-", option, "job.rf", wrapper=in_shell('exec "$@" <job.rf'))
        result.fails(2, "would replace the job file")
