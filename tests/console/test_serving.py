"""The console in a process of its own, as Kubernetes runs it."""

import httpx

from tests.console.team import words
from tests.support.processes import Server, free_port


def test_it_reaches_each_service_by_its_address_and_says_which_is_down(site, team):
    team.report("Where is my order?", faulty=True)
    addresses = {"retry_address": site.address, "tailor_address": f"127.0.0.1:{free_port()}"}
    with (
        Server("serve", "console", key=team.tenant.key(), **addresses) as console,
        httpx.Client(base_url=console.url, timeout=60) as web,
    ):
        assert "Where is my order?" in words(web.get("/review"))
        down = web.get("/prayers")
        assert down.status_code == 503
        assert words(down).endswith(
            "The tailor service is not answering It may be stopped, or still starting."
        )
        assert "may not have been saved" in words(web.post("/lanes", data={"id": "x"}))
        assert console.metric("trueloom_http_requests_total", app="console", code="503") == 2
        assert "order" not in console.output
