"""Invented services."""

_SERVICES = {
    "checkout": {"version": "3.8.1", "replicas": 6, "team": "payments", "needs": ["ledger"]},
    "ledger": {"version": "1.14.0", "replicas": 3, "team": "core", "needs": []},
    "search": {"version": "7.2.5", "replicas": 9, "team": "discovery", "needs": ["catalog"]},
}
_ON_CALL = {"payments": "Yusuf Demir", "core": "Anneke Smit", "discovery": "Bao Tran"}


def service_info(name: str) -> dict:
    """Version, replicas, team, dependencies."""
    return _SERVICES[name.lower()]


def on_call(team: str) -> str:
    """Who has the pager."""
    return _ON_CALL[team.lower()]


def error_rate(service: str, minutes: int = 5) -> float:
    """Percent of failed requests."""
    return {"checkout": 2.7, "ledger": 0.1, "search": 0.6}[service.lower()] * (minutes > 0)


def scale(service: str, replicas: int, dry_run: bool = False) -> str:
    """Change the replica count."""
    return f"{'Would scale' if dry_run else 'Scaled'} {service} to {replicas}."
