"""The console's settings."""

from trueloom.runtime.settings import Settings


class ConsoleSettings(Settings):
    console_hosts: str = ""
    """Host names that it answers to beside localhost and IP addresses, separated by commas."""
    retry_address: str = ""
    """Where `serve console` finds the retry service, if not at `TRUELOOM_SERVER`."""
    tailor_address: str = ""
    """The same for tailor."""

    def hosts(self) -> set[str]:
        return {"localhost", *self.console_hosts.lower().replace(",", " ").split()}
