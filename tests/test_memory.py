import sys

import pytest

from featpick.memory import cgroup_limits

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="control groups have POSIX paths")

UNLIMITED_V1 = 2**63 - 4096


@pytest.mark.parametrize(
    ("groups", "root", "filesystem", "files", "expected"),
    [
        pytest.param(
            "0::/slurm/job_7/step_0",
            "/",
            "cgroup2 cgroup2 rw",
            {
                "slurm/job_7/step_0/memory.max": "max",
                "slurm/job_7/memory.max": 500,
                "slurm/job_8/memory.max": 9,
            },
            [500],
            id="v2, set on an ancestor",
        ),
        pytest.param(
            "5:cpu,cpuacct:/other\n4:memory:/job:7\n0::/other",
            "/",
            "cgroup cgroup rw,memory",
            {"job:7/memory.limit_in_bytes": 300, "memory.limit_in_bytes": UNLIMITED_V1},
            [300, UNLIMITED_V1],
            id="v1 beside v2",
        ),
        pytest.param(
            "4:memory:/docker/abc/app",
            "/docker/abc",
            "cgroup cgroup rw,memory",
            {"app/memory.limit_in_bytes": 900, "memory.limit_in_bytes": 200},
            [900, 200],
            id="a container that mounts its own part",
        ),
        pytest.param("0::/", "/", "cgroup2 none rw", {"memory.max": 100}, [100], id="a namespace"),
    ],
)
def test_the_limits_of_the_own_group_and_its_ancestors(tmp_path, groups, root, filesystem, files, expected):
    for name, limit in files.items():
        (file := tmp_path / "control groups" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{limit}\n")
    (tmp_path / "cgroup").write_text(f"{groups}\n")
    (tmp_path / "mountinfo").write_text(
        f"1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        f"2 1 0:9 {root} {tmp_path}/control\\040groups rw shared:4 - {filesystem}\n"
    )
    assert cgroup_limits(tmp_path) == expected


def test_a_system_without_control_groups_has_no_limit(tmp_path):
    assert cgroup_limits(tmp_path) == []
