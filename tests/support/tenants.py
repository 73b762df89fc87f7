"""Keys for many tenants, so that tests share a server and still start empty."""

import itertools
from dataclasses import dataclass

_COUNT = 3000
_numbers = itertools.count()


@dataclass(frozen=True)
class Tenant:
    name: str

    def key(self, role="admin"):
        return f"{role}-key-of-{self.name}"

    @property
    def admin(self):
        return (("authorization", f"Bearer {self.key('admin')}"),)

    @property
    def backend(self):
        return (("authorization", f"Bearer {self.key('backend')}"),)


def new_tenant():
    return Tenant(f"tenant{next(_numbers)}")


def write_keys(path):
    tenants = [Tenant(f"tenant{number}") for number in range(_COUNT)]
    entries = [f"{t.name}:{role}:{t.key(role)}" for t in tenants for role in ("admin", "backend")]
    path.write_text("\n".join(entries))
    return path
