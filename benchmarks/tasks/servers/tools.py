"""An invented data centre: no annotations, and errors as text."""

HOSTS = {"billing": "kestrel", "mailer": "heron", "gateway": "avocet"}
MACHINES = {"kestrel": (64, 12), "heron": (16, 4), "avocet": (256, 48)}


def host_of(service):
    """Which machine a service runs on."""
    return HOSTS.get(service.lower(), f"Error: no service called {service}")


def memory_gb(machine):
    """A machine's memory in GB."""
    return MACHINES[machine.lower()][0] if machine.lower() in MACHINES else "Unknown machine"


def cpu_cores(machine):
    """How many CPU cores a machine has."""
    return MACHINES[machine.lower()][1] if machine.lower() in MACHINES else "Unknown machine"
