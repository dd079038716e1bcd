"""An invented office: chains of names, and a record with several fields."""

MANAGERS = {"Ines": "Tobias", "Ravi": "Marguerite", "Tobias": "Odile", "Marguerite": "Odile"}
STAFF = {
    "Ines": ("Design", 29, 61000),
    "Ravi": ("Sales", 41, 54000),
    "Tobias": ("Design", 47, 88000),
    "Marguerite": ("Sales", 38, 93000),
    "Odile": ("Board", 56, 140000),
}
BUDGETS = {"Design": 420000, "Sales": 756000, "Board": 90000}


def find_manager(name: str) -> str:
    """Find who an employee reports to."""
    return MANAGERS[name.title()]


def employee_record(name: str) -> dict:
    """Get an employee's department, age and yearly salary."""
    return dict(zip(("department", "age", "salary"), STAFF[name.title()], strict=True))


def department_budget(department: str) -> int:
    """Get the yearly budget of a department."""
    return BUDGETS[department.title()]
