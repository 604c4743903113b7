import os
import socket
from types import SimpleNamespace

import psutil
import pytest
import ray

from speakeasy_batch.cluster import connection, internals
from speakeasy_batch.cluster.connection import connect, has_no_autoscaler
from speakeasy_batch.errors import InputError, SpeakeasyError


@pytest.mark.parametrize(
    ("address", "message"),
    [("http://127.0.0.1:{}", "ray job submit"), ("127.0.0.1", "a host and a port"), ("127.0.0.1:{}", "refused")],
)
def test_a_wrong_address_is_refused_at_once(address, message):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(InputError, match=message), connect(address.format(deaf.getsockname()[1])):
            pass


def test_without_its_private_parts_ray_starts_only_if_the_user_keeps_it_on_loopback(monkeypatch):
    monkeypatch.setattr(internals, "_find", lambda module, name: None)
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    started = []
    monkeypatch.setattr(ray, "init", lambda **options: started.append(options["address"]))
    monkeypatch.setenv("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")
    with pytest.raises(SpeakeasyError, match="Set RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 before"), connect(None):
        pass
    assert not started
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with connect(None):
        assert started == ["local"]
    assert internals.installed_memory() == psutil.virtual_memory().total


@pytest.mark.parametrize(
    ("words", "is_fixed"),
    [
        (["ray/autoscaler/v2/monitor.py", "--gcs-address=head:6379"], True),
        (["ray/autoscaler/v2/monitor.py", "--gcs-address=head:6379", "--autoscaling-config=cluster.yaml"], False),
        (["ray/autoscaler/v2/monitor.py", "--gcs-address=other:6379"], False),
        (["ray/_private/log_monitor.py", "--gcs-address=head:6379"], False),  # the autoscaler is KubeRay's sidecar
    ],
)
def test_a_cluster_is_fixed_if_its_monitor_has_nothing_to_scale_by(monkeypatch, words, is_fixed):
    monkeypatch.setattr(psutil, "process_iter", lambda _: [SimpleNamespace(info={"cmdline": ["python", *words]})])
    assert internals.only_monitors("head:6379") == is_fixed


def test_a_ray_started_here_is_fixed_and_its_workers_are_no_nicer_than_we_are(cluster):
    assert has_no_autoscaler()
    assert ray.get(ray.remote(lambda: os.nice(0)).remote()) == os.nice(0)


@pytest.mark.parametrize(("platform", "gpus"), [("darwin", 0), ("linux", None)])
def test_ray_is_not_left_to_count_apples_gpu(platform, gpus, monkeypatch):
    started = []
    monkeypatch.setattr(connection, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(internals, "forget_token", lambda: None)
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    monkeypatch.setattr(ray, "init", lambda **options: started.append(options["num_gpus"]))
    with connect(None):
        assert started == [gpus]
