"""Invented databases and their backups."""

_DATABASES = [
    {"name": "orders", "engine": "PostgreSQL", "host": "birch", "gb": 310},
    {"name": "wiki", "engine": "MariaDB", "host": "maple", "gb": 12},
    {"name": "metrics", "engine": "ClickHouse", "host": "rowan", "gb": 870},
]
_LATEST = {
    "orders": {"snapshot": "s-5521", "started": "02:10", "minutes": 47, "status": "ok"},
    "wiki": {"snapshot": "s-5522", "started": "03:25", "minutes": 4, "status": "ok"},
    "metrics": {"started": "04:00", "minutes": 9, "status": "failed", "reason": "quota exceeded"},
}
_FREE_GB = {"birch": 640, "maple": 95, "rowan": 28}


def databases() -> list:
    """Engine, host and size of each."""
    return _DATABASES


def last_backup(database: str) -> dict:
    """The most recent run."""
    return _LATEST[database.lower()]


def disk_free(host: str) -> dict:
    """Free space."""
    return {"free_gb": _FREE_GB[host.lower()]}


def restore(snapshot: str, host: str, overwrite: bool = False) -> str:
    """Restore a snapshot."""
    return f"Restored {snapshot} on {host}" + (", over the old data." if overwrite else ".")
