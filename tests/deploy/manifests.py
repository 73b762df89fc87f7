"""The manifests as kustomize renders them."""

import yaml

from scripts.programs import bin_folder
from tests.deploy.programs import ROOT, run

K8S = ROOT / "deploy/k8s"
OVERLAYS = sorted(f"overlays/{folder.name}" for folder in (K8S / "overlays").iterdir())


def render(folder="."):
    text = run(bin_folder("kubernetes") / "kustomize", "build", K8S / folder)
    return list(yaml.safe_load_all(text))


def of_kind(objects, kind):
    return {each["metadata"]["name"]: each for each in objects if each["kind"] == kind}


def pod_of(deployment):
    return deployment["spec"]["template"]["spec"]


def selects(selector, labelled):
    return selector.items() <= labelled["metadata"].get("labels", {}).items()
