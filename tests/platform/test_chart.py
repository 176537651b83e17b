"""The Helm chart, as far as it can be checked without a cluster."""

import re
import subprocess

import pytest
import yaml
from kubernetes_validate import validate

from samestory_app.runtime.config import load_settings
from tests.conftest import ROOT

CHART = ROOT / "examples" / "helm"
EVERY_OPTION = {
    "image": {"tag": 2, "pullSecrets": [{"name": "registry"}]},
    "modelsClaim": "models",
    "entitiesClaim": "entities",
    "env": {"SAMESTORY_SCRAPER__OUTLETS": ["headlines"], "SAMESTORY_CLUSTERER__MAX_PENDING": 10**7},
    "services": {
        "scraper": {"replicas": 0},
        "enricher": {
            "env": {"SAMESTORY_DEVICE": "cuda"},
            "nodeSelector": {"gpu": "yes"},
            "tolerations": [{"key": "gpu", "operator": "Exists"}],
        },
    },
}


@pytest.fixture
def render(program):
    def rendered(values):
        command = [program("helm"), "template", "news", CHART, "--values", "-"]
        text = subprocess.check_output(command, input=yaml.safe_dump(values), text=True)
        return {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(text)}

    return rendered


def settings_of(deployment, monkeypatch):
    """Give a container's variables their values as the kubelet does, each secret as its key."""
    given = {}
    for one in deployment["spec"]["template"]["spec"]["containers"][0]["env"]:
        value = one.get("value") or one["valueFrom"]["secretKeyRef"]["key"]
        given[one["name"]] = re.sub(r"\$\((\w+)\)", lambda found: given[found[1]], value)
    with monkeypatch.context() as patch:
        for name, value in given.items():
            patch.setenv(name, value)
        return load_settings()


def test_helm_finds_no_fault(program):
    subprocess.run([program("helm"), "lint", "--strict", CHART], check=True)


@pytest.mark.parametrize(
    ("values", "version", "count"), [({}, "1.27", 10), (EVERY_OPTION, "1.36", 8)]
)
def test_every_resource_fits_the_schemas_of_kubernetes(render, values, version, count):
    resources = render(values)
    assert len(resources) == count
    for resource in resources.values():
        validate(resource, version, strict=True)


def test_the_settings_load_and_lead_to_the_other_services(render, monkeypatch):
    resources = render(EVERY_OPTION)
    clusterer = settings_of(resources["Deployment", "news-clusterer"], monkeypatch)
    assert (clusterer.scraper.outlets, clusterer.clusterer.max_pending) == (("headlines",), 10**7)
    assert [one.get_secret_value() for one in clusterer.security.write_tokens] == ["WRITE_TOKEN"]
    for name in ("enricher", "scorer"):
        host, port = clusterer.service(name).address.removeprefix("dns:///").split(":")
        service, deployment = resources["Service", host]["spec"], resources["Deployment", host]
        assert service["selector"] == deployment["spec"]["template"]["metadata"]["labels"]
        assert service["clusterIP"] == "None"
        own = settings_of(deployment, monkeypatch)
        assert own.service(name).listen == f"0.0.0.0:{port}"
        assert own.security.write_tokens == [clusterer.security.token]
        assert (own.device == "cuda") == (name == "enricher")
        assert "WRITE_TOKEN" not in re.findall(r"key: (\w+)", yaml.safe_dump(deployment))
