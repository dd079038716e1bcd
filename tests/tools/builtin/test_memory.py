from conftest import react

from react_cli.tools.builtin.memory import recall, remember


def test_facts_last_and_can_be_listed_and_deleted():
    remember("Owns two cats")
    remember("Lives in\nOslo")
    assert recall("cat").startswith("Owns two cats")
    react("memory", "delete", 1)
    assert react("memory", "list").stdout == "1. Lives in Oslo\n"
