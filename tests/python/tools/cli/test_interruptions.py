"""A compilation that is stopped or cannot write leaves the old output, and nothing else."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import onnx
import pytest
from command import COMMAND, TIMEOUT, refuse
from models import Builder, samples_for, save_samples

pytestmark = pytest.mark.usefixtures("compilation")


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def save_slow_model():
    """One sample takes many minutes, in steps of milliseconds, so only a look between steps is in time."""
    b = Builder()
    x, weights = b.input("x", [2000, 1000]), b.constant(b.weights(1000, 1000))
    for _ in range(20_000):
        x = b.op("Softmax", b.op("MatMul", x, b.op("Mul", weights, b.op("ReduceMax", x))))
    onnx.save(model := b.model(y=x), "slow.onnx")
    save_samples("slow", samples_for(model, 1))


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


IN_PYTHON = "import intaglio; intaglio.compile('slow.onnx', 'slow', output='model.itg', threads=1)"
PROGRAMS = {
    "command": [*COMMAND, "compile", "slow.onnx", "--calib", "slow", "-o", "model.itg", "--threads", "1"],
    "python": [sys.executable, "-c", IN_PYTHON],
}


@pytest.mark.parametrize(
    ("program", "stop", "after_seconds"),
    [
        ("command", signal.SIGINT, 1),
        ("command", signal.SIGKILL, 1),
        ("python", signal.SIGINT, 1),
        ("python", signal.SIGINT, 8),
    ],
)
def test_a_signal(program, stop, after_seconds):
    save_slow_model()
    before = files()
    with subprocess.Popen(
        PROGRAMS[program],
        stderr=subprocess.PIPE,
        # A shell has its background jobs ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while cpu_seconds(process) < after_seconds:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            process.send_signal(stop)
            errors = process.communicate(timeout=TIMEOUT)[1]
        finally:
            process.kill()
    assert process.returncode == -stop
    assert (b"KeyboardInterrupt" in errors) == (program == "python")
    assert files() == before


def has_unnamed_files():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


def test_a_kill_in_the_middle_of_the_write():
    """Past its limit on the size of files, a process gets a signal that ends it on the spot."""
    script = """if True:
        import intaglio, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        intaglio.compile("model.onnx", precision="float", output="model.itg")"""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    before = files()
    assert subprocess.run([sys.executable, "-Bc", script], preexec_fn=limit).returncode == -signal.SIGXFSZ
    after = files()
    assert {path: after[path] for path in before} == before
    assert after.keys() == before.keys() or not has_unnamed_files()


def test_a_full_disk():
    refuse("compile", "model.onnx", "--calib", "calib", "-o", "/dev/full", naming=["/dev/full", "No space"])


def test_a_read_only_folder():
    def obey_permissions():
        drop_from_bounding_set, override_permissions = 24, 1
        if os.geteuid() == 0:
            ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)

    Path().chmod(0o555)
    try:
        words = ["model.itg", "Permission denied"]
        refuse("compile", "model.onnx", "--precision", "float", naming=words, preexec_fn=obey_permissions)
    finally:
        Path().chmod(0o755)
