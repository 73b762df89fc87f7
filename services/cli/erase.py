"""`trueloom erase`: one person, from every service."""

from typing import Annotated, Any

import typer

from trueloom.cli.failures import BadInput, Unreachable
from trueloom.cli.output import JsonOption, complain, print_json, stdout
from trueloom.cli.remote import ServerOption, failure_of
from trueloom.client import IncompleteErasure, SyncClient
from trueloom.client.erasure import Erased
from trueloom.runtime.channels import CallerSettings


def _address_option(service: str) -> Any:
    return typer.Option(
        f"--{service}",
        metavar="HOST:PORT",
        help=f"Where {service} is, if not at --server. `off` if you do not run it.",
    )


def erase(
    actor: Annotated[str, typer.Option(metavar="ID", help="The `actor_id` of their turns.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    server: ServerOption = None,
    retry: Annotated[str | None, _address_option("retry")] = None,
    tailor: Annotated[str | None, _address_option("tailor")] = None,
    recall: Annotated[str | None, _address_option("recall")] = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a person's notes, turns and all that was learned from them, for good.

    It needs an admin key, and is safe to repeat. Nothing is stored under that id again.
    """
    given = {"retry": retry, "tailor": tailor, "recall": recall}
    addresses = {name: at or server or CallerSettings().server for name, at in given.items()}
    if not actor.strip():
        raise BadInput("--actor is empty")
    if set(addresses.values()) == {"off"}:
        raise BadInput("every service is off, so there is nowhere to erase from")
    if not (yes or _confirmed(actor)):
        raise BadInput("nothing was erased. Answer y, or pass --yes.")
    services: dict[str, Any] = {name: at != "off" and at for name, at in addresses.items()}
    try:
        with SyncClient(server, **services) as loom:
            _show(loom.erase_actor(actor), as_json)
    except ValueError as bad_address:
        raise BadInput(str(bad_address)) from None
    except IncompleteErasure as incomplete:
        _show(incomplete.erased, as_json)
        failures = {name: failure_of(e, addresses[name]) for name, e in incomplete.failed.items()}
        for name, failure in failures.items():
            complain(f"{name}: {failure}")
        outage = any(isinstance(failure, Unreachable) for failure in failures.values())
        summary = f"not erased from {', '.join(failures)}. It is safe to run this again."
        raise (Unreachable if outage else BadInput)(summary) from None


def _confirmed(actor: str) -> bool:
    try:
        return typer.confirm(f"Erase all that is stored of {actor!r}, for good?", err=True)
    except typer.Abort:
        return False


def _show(erased: Erased, as_json: bool) -> None:
    for service, counts in erased.items():
        if as_json:
            print_json({"service": service, **counts})
        else:
            said = (f"{name.replace('_', ' ')} {count}" for name, count in counts.items())
            stdout.print(f"{service}: {', '.join(said)}", soft_wrap=True)
