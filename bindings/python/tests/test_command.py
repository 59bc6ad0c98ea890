"""The command that the wheel installs, and what importing the package costs."""

import pathlib
import signal
import subprocess
import sys
import time

import hindcause
import numpy as np
from conftest import PROGRAM, chain, linux_only


def test_the_module_is_the_command_too() -> None:
    run = subprocess.run([sys.executable, "-m", "hindcause", "--version"], capture_output=True, text=True, check=True)
    assert run.stdout == f"hindcause {hindcause.__version__}\n"


def test_bad_usage_and_bad_input_exit_with_2(tmp_path: pathlib.Path) -> None:
    for words, cause in [(["fit"], "Usage: hindcause"), (["slcd", "absent.csv", "--out", "out"], "absent.csv")]:
        run = subprocess.run([PROGRAM, *words], capture_output=True, text=True, cwd=tmp_path)
        assert (run.returncode, cause in run.stderr, "Traceback" in run.stderr) == (2, True, False)


@linux_only
def test_ctrl_c_leaves_a_checkpoint(tmp_path: pathlib.Path) -> None:
    np.save(tmp_path / "data.npy", chain(300))
    words = "cadre data.npy --out out --estimator paper --latents 1 --lags 0 --steps 1000000 --threads 1".split()
    with subprocess.Popen([PROGRAM, *words], stderr=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        # The thread that waits for the signal is started just before the fit.
        threads = pathlib.Path(f"/proc/{process.pid}/task")
        while process.poll() is None and not any("ctrl-c" in own.read_text() for own in threads.glob("*/comm")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert (process.returncode, "--resume" in said, "Traceback" in said) == (1, True, False)
    assert (tmp_path / "out/checkpoint.bin").exists()


def test_arrays_need_only_numpy() -> None:
    script = """
import pickle, sys
import hindcause
data = hindcause.simulate(observed=4, latent=0, steps=200).data
for model in hindcause.CaDRe(latents=0, lags=0), hindcause.SLCD(), hindcause.Forecaster(2, learned="none"):
    pickle.loads(pickle.dumps(model.fit(data))).predict(data)
    model.report()
print(sorted({"pandas", "xarray", "sklearn", "networkx", "scipy", "cftime", "typing_extensions"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


@linux_only
def test_no_thread_is_started_beyond_those_asked_for() -> None:
    script = """
import os, pickle
import numpy as np
import hindcause
data, before = np.random.default_rng(0).normal(size=(200, 4)), len(os.listdir("/proc/self/task"))
for model in hindcause.CaDRe(latents=1, lags=0), hindcause.SLCD(), hindcause.Forecaster(2, learned="none"):
    pickle.loads(pickle.dumps(model.set_params(threads=1).fit(data))).predict(data)
    model.figures()
hindcause.linalg.inverse(np.eye(2)), hindcause.linalg.inverse([np.eye(50)] * 50, threads=1)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "1\n"
