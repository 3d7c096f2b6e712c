import psutil

from mla_watch.launch.sweep.cluster import connected


def listening():
    return {entry.laddr for entry in psutil.Process().net_connections() if entry.status == psutil.CONN_LISTEN}


def test_the_local_cluster_works_with_no_open_port():
    before = listening()
    with connected(None, jobs=1) as client:
        assert client.submit(abs, -3).result() == 3
        assert listening() <= before
