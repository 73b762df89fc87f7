"""Keys, roles and tenants, for every RPC that the descriptors name."""

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.support.calls import refused
from tests.support.tenants import new_tenant
from tests.system.api import RPCS, SERVICES, Api
from tests.system.records import WRITERS, read_back
from tests.system.requests import requests_for
from trueloom.runtime.interceptor import needs_admin
from trueloom.runtime.statuses import error_info

SECRET = "quetzal"
ADMIN_RPCS = [rpc for rpc, method in RPCS.items() if needs_admin(method)]


@pytest.fixture(scope="module")
def api(suite):
    with Api.at(suite.address) as keyless:
        yield keyless


def test_no_served_rpc_is_left_out_of_these_tests(suite):
    with grpc.insecure_channel(suite.address) as channel:
        served = set(ProtoReflectionDescriptorDatabase(channel).get_services())
    ours = {service.full_name for service in SERVICES.values()}
    assert {name for name in served if not name.startswith("grpc.")} == ours
    assert requests_for({}).keys() == RPCS.keys()


def test_whatever_configures_exports_or_erases_is_for_admins():
    verbs = ("Update", "Import", "Export", "Delete", "Erase", "Decide")
    assert {rpc for rpc, method in RPCS.items() if method.name.startswith(verbs)} <= {*ADMIN_RPCS}


@pytest.mark.parametrize("rpc", RPCS)
def test_a_missing_or_unknown_key_is_refused(api, rpc):
    for metadata in ((), [("authorization", "Bearer a-key-that-nobody-has")]):
        with refused("KEY_REFUSED"):
            api.sending(metadata).call(rpc, requests_for({})[rpc])


@pytest.mark.parametrize("rpc", ADMIN_RPCS)
def test_a_backend_key_cannot_call_an_admin_rpc(api, tenant, rpc):
    with refused("ADMIN_KEY_REQUIRED"):
        api.sending(tenant.backend).call(rpc, requests_for({})[rpc])


@pytest.mark.parametrize("rpc", RPCS)
def test_another_tenant_can_neither_read_nor_change(api, tenant, rpc):
    # The gate stores nothing, but writes to retry with its caller's key.
    store = rpc.partition(".")[0].replace("gate", "retry")
    owner, stranger, twin = (api.sending(t.admin) for t in (tenant, new_tenant(), new_tenant()))
    request = requests_for(WRITERS[store](owner, SECRET))[rpc]
    stored = read_back(owner, [store])
    assert SECRET in str(stored)

    # The stranger has nothing. The twin has things of the same names, so its writes go through.
    assert SECRET not in outcome(stranger, rpc, request)
    WRITERS[store](twin, "sparrow")
    assert SECRET not in outcome(twin, rpc, request)
    assert read_back(owner, [store]) == stored

    # The request was a good one: it works for the owner, with the least key that should do.
    api.sending(tenant.admin if rpc in ADMIN_RPCS else tenant.backend).call(rpc, request)


def outcome(api, rpc, request):
    try:
        return str(api.call(rpc, request))
    except grpc.RpcError as error:
        assert error_info(error).reason in ("NOT_FOUND", "INVALID_FIELD"), error.details()
        return error.details()
