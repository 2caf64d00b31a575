import psycopg

from retinue import open_checkpointer
from tests.kit.stores import sql
from tests.kit.till import ledger, till, wait_until
from tests.kit.turns import on, reply, says


def test_a_turn_outlasts_the_servers_idle_session_timeout(postgres_url, run):
    sql(postgres_url, f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET idle_session_timeout = '1s'")

    def outlast_an_idle_session(place):
        if place == "pay":
            idle = psycopg.connect(postgres_url, autocommit=True)
            alive = f"SELECT 1 FROM pg_stat_activity WHERE pid = {idle.info.backend_pid}"
            wait_until(lambda: not sql(postgres_url, alive))
            idle.close()

    with open_checkpointer(postgres_url) as store:
        assert reply(run(till(store, outlast_an_idle_session), says("pay_agent 17"), on())) == "pay is done"
    assert ledger() == ["pay 17"]
