"""One tenant: its backend sends turns, and its lead reads the console over plain HTTP."""

import html
import json
import re

import httpx

from tests.retry.backend import Backend
from tests.support.processes import trueloom
from tests.system.api import Api
from trueloom.runtime.channels import open_blocking_channel

CLAIM = "I have sent the invoice."


class Team:
    def __init__(self, site, tenant):
        self.site, self.tenant = site, tenant
        self.backend = Backend(open_blocking_channel(site.address), tenant)
        self.api = Api.at(site.address, tenant.admin)
        self.web = httpx.Client(base_url=site.url, timeout=60, follow_redirects=True)
        self.web.post("/signin", data={"key": tenant.key()}, follow_redirects=False)

    def __enter__(self):
        self.api.__enter__()
        return self

    def __exit__(self, *error):
        self.web.close()
        self.backend.channel.close()
        self.api.__exit__(*error)

    def run(self, *command, **options):
        return trueloom(*command, "--server", self.site.address, key=self.tenant.key(), **options)

    def send(self, name, *, worked, mode="MODE_GUARDED", calls=(), **start):
        """A turn through the real gate, whose reply is false unless the call worked."""
        call = {
            "name": "send_invoice",
            "result": '{"sent": true}' if worked else '{"error": "mailbox not found"}',
            "outcome": "TOOL_OUTCOME_SUCCEEDED" if worked else "TOOL_OUTCOME_FAILED",
        }
        start = {
            "context": {"conversation_id": name, "turn_id": "t"},
            "user_message": f"Send the invoice to {name}.",
            "tools": [{"name": "send_invoice", "description": "Send an invoice by email."}],
            "model": "small",
            "mode": mode,
        } | start
        reply = f"[[SHAPE: result]] Thanks for waiting. {CLAIM}"
        return self.api.gate.CheckReply(start=start, tool_calls=[*calls, call], reply=reply).verdict

    def report(self, name, *, faulty=False, **fields):
        """A turn straight into the ledger, in a conversation of its own, with `name` as message."""
        fields = {"conversation": name, "user_message": name, "activity": {}} | fields
        return (self.backend.report_fault if faulty else self.backend.report)("t", **fields)

    def review(self, name, review):
        self.backend.ReviewTurn(
            conversation_id=name, turn_id="t", review=f"REVIEW_{review.upper()}"
        )

    def read(self, address, **query):
        response = self.web.get(address, params=query or None)
        assert response.status_code == 200, words(response)
        return words(response)

    def turn(self, name):
        return self.read("/turn", conversation_id=name, turn_id="t")

    def listed(self, address="/review", **query):
        """The messages in the queue, in order."""
        page = self.web.get(address, params=query or None).raise_for_status().text
        return re.findall(r'class="said">\s*<bdi>(.*?)</bdi>', page)

    def fill_tailor(self, *, rule, reason, word="chit", tool="send_invoice"):
        """Leaves a prayer to decide, and a lane learned from `word`."""
        tailor = self.api.tailor
        tailor.ImportRules(rules=[{"id": "rule", "text": rule}])
        context = {"conversation_id": "c", "turn_id": "t"}
        tailor.CreatePrayer(context=context, rule_id="rule", reason=reason)
        tailor.ImportTools(definitions=[json.dumps({"name": tool, "description": "Mail a bill."})])
        for number in range(5):
            context = {"conversation_id": f"c{number}", "turn_id": "t"}
            [alias] = [each.alias for each in tailor.ListTools().tools]
            tailor.FitTurn(context=context, user_message=word)
            tailor.ReportToolUse(context=context, tool_calls=[{"name": alias}])


def words(response):
    """A page's text, with single spaces."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def address_of(response, text):
    """Where the first link leads that has `text` in its tag or its words."""
    links = re.findall(r'<a [^>]*?href="([^"]*)"(.*?)</a>', response.text, re.DOTALL)
    return next(html.unescape(address) for address, rest in links if text in rest)
