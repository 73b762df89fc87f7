from tests.support.processes import free_port, trueloom


def test_the_demo_passes_and_keeps_away_from_a_configured_database():
    result = trueloom(
        "demo",
        database_url=f"postgresql://127.0.0.1:{free_port()}/production",
        gate_mode="shadow",
        COLUMNS=200,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "scripted" in result.stdout.splitlines()[0]
    lines = [line.split() for line in result.stdout.splitlines()]
    assert ["small-model", "operator_deflection", "large-model", "no", "yes"] in lines
    assert ["small-model", "unbacked_claim", "large-model", "yes", "yes"] in lines
    assert "blocked: no retry follows" in result.stdout
    assert "The agent got" in result.stdout
