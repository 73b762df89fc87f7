"""Runs the snippets of the operations page and the runbook, which need more than a suite."""

import os
import shutil

import pytest

from tests.deploy.programs import ROOT, run
from tests.docs.snippets import snippets
from tests.support.databases import new_database, psql
from tests.support.processes import Server
from tests.system.api import Api

# A snippet that is added to either page fails here, until a test below runs it.
SECRETS, KUSTOMIZATION, APPLY, BACKUP = snippets("docs/operations.md")
(CONNECTIONS,) = snippets("docs/runbook.md")


def shell(snippet, folder, environment):
    return run("bash", "-euo", "pipefail", "-c", snippet.code, cwd=folder, env=environment)


@pytest.mark.tooling
def test_the_steps_deploy_the_named_image_with_the_secrets_that_it_needs(kubernetes, tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    (tmp_path / "production").mkdir()
    (tmp_path / "production/kustomization.yaml").write_text(KUSTOMIZATION.code)
    for snippet in (SECRETS, APPLY):
        shell(snippet, tmp_path, kubernetes | {"DATABASE_URL": "postgresql://db/trueloom"})

    def values(kind, path):
        command = ["kubectl", "-n", "trueloom", "get", kind, "-o", f"jsonpath={{.items[*]{path}}}"]
        return set(run(*command, env=kubernetes).split())

    assert values("deployments", "..image") == {"registry.example.com/trueloom:0.1.0"}
    assert values("deployments", "..configMapRef.name") <= values("configmaps", ".metadata.name")
    needed = values("deployments", "..secretName") | values("deployments", "..secretKeyRef.name")
    assert needed == values("secrets", ".metadata.name")


def test_a_backup_taken_while_serving_restores_to_a_working_database(cluster, tmp_path):
    old, new = new_database(cluster), new_database(cluster)
    path = f"{cluster.bin}{os.pathsep}{os.environ['PATH']}"
    with Server("up", database_url=old) as up, Api.at(up.address) as api:
        api.recall.CreateNote(space_id="team", note={"text": "We ship on Friday."}, commit=True)
        shell(BACKUP, tmp_path, {"PATH": path, "DATABASE_URL": old, "EMPTY_DATABASE_URL": new})
        assert psql(cluster, old, CONNECTIONS.code)
    with Server("up", database_url=new) as up, Api.at(up.address) as api:
        found = api.recall.SearchNotes(space_id="team", query="When is the release?")
    assert "We ship on Friday." in found.readout
