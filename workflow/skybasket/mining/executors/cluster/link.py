"""Reaches a Dask scheduler, and makes sure that its workers can do the work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client

from skybasket.common.errors import InputError, SkybasketError
from skybasket.mining.executors.cluster.pieces import BUILD

CONNECT_SECONDS = 5
WORKER_SECONDS = 10
ADAPTIVE_SECONDS = 300  # A cluster that scales itself may have to start a machine.


@contextmanager
def connected(scheduler: Any) -> Iterator[Client]:
    """A caller's client, which stays open, or a new one for an address."""
    if isinstance(scheduler, Client):
        with _staffed(scheduler):
            yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError("--scheduler must be an address such as tcp://host:8786, or a distributed.Client.")
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False, name="skybasket")
    except ValueError as error:
        raise InputError(f"--scheduler {scheduler!r} is not an address such as tcp://host:8786: {error}") from None
    except OSError:
        raise SkybasketError(
            f"No Dask scheduler answered at {scheduler} within {CONNECT_SECONDS} s. "
            "Check the address, or leave out --scheduler to mine on this machine."
        ) from None
    try:
        with _staffed(client):
            yield client
    finally:
        client.close(timeout=2)


@contextmanager
def _staffed(client: Client) -> Iterator[None]:
    def build() -> str:  # Nested, so that Dask sends its code and not its name.
        try:
            from skybasket.mining.executors.cluster.pieces import BUILD
        except ImportError:
            return "no usable skybasket"
        return BUILD

    if client.status != "running":
        raise SkybasketError("The Dask client is closed. Pass an open one, or the scheduler's address.")
    # An adaptive cluster starts a worker only for a waiting task, and keeps it while it holds that task's result.
    probes = [] if client.nthreads() else [client.submit(build, pure=False)]
    seconds = ADAPTIVE_SECONDS if getattr(client.cluster, "_adaptive", None) else WORKER_SECONDS
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        client.cancel(probes)
        raise SkybasketError(
            f"The Dask cluster has no workers after {seconds} s. Start some with `dask worker`."
        ) from None
    try:
        for address, found in client.run(build, on_error="ignore").items():
            if found != BUILD:
                raise SkybasketError(
                    f"The worker at {address} has {found}, and this is {BUILD}. Install this version on every worker."
                )
        yield
    finally:
        probes.clear()
