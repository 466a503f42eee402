import os
import shutil
import signal
import socket

import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.study import scheduling
from Testing.interface.helpers import read_table

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        yield cluster


def test_a_batch_survives_a_worker_killed_midway(cluster, model, scans, tmp_path):
    for number in range(44):
        shutil.copy(scans / f"head01{number % 4}.nrrd", scans / f"copy{number}.nrrd")
    (scans / "empty.png").touch()
    victim = cluster.workers[0].pid

    def kill(activity, done, total):
        if (activity, done) == ("Predicting", 5):
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))

    address = cluster.scheduler_address
    batch = lf.predict(model, scans, tmp_path / "dask", scheduler=address, progress=kill)
    lf.predict(model, scans, tmp_path / "local")
    assert cluster.workers[0].pid != victim
    assert (len(batch.predicted), [failure.name for failure in batch.failures]) == (48, ["empty"])
    assert read_table(tmp_path / "dask/landmarks.csv") == read_table(
        tmp_path / "local/landmarks.csv"
    )


def test_folds_run_on_the_cluster(cluster, command, study):
    outcome = command(
        "crossval",
        study / "test",
        "--folds",
        2,
        "--method=ferns-global",
        "--set=samples=2000",
        "--scheduler",
        cluster.scheduler_address,
    )
    overall = next(line for line in outcome.out.splitlines() if "overall" in line).split()
    assert (outcome.status, overall[1]) == (0, "32")
    (local,) = lf.crossval(
        study / "test", folds=2, methods="ferns-global", settings={"samples": 2000}
    )
    assert float(overall[2]) == pytest.approx(local.mean, rel=0.01)
    assert "Folds..." in outcome.err


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_a_scheduler_that_does_not_answer_gets_one_line(
    command, study, tmp_path, monkeypatch, scheme
):
    monkeypatch.setattr(scheduling, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"
    outcome = command(
        "predict", study / "model.lfm", study / "new", "-o", tmp_path, "--scheduler", address
    )
    assert outcome.status == 2
    assert f"{address}: no Dask scheduler answers" in outcome.err.splitlines()[-1]
    assert not list(tmp_path.glob("*.json"))
