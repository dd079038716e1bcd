"""An invented school: a record with several fields, and no return types."""

PUPILS = {"Milo": ("Chemistry", 74), "Hana": ("History", 91), "Ezra": ("Latin", 58)}
TEACHERS = {"Chemistry": "Dr Quist", "History": "Ms Abara", "Latin": "Mr Lindgren"}
SIZES = {"Chemistry": 28, "History": 33, "Latin": 14}


def pupil_info(name: str):
    """Look up a pupil's course and score."""
    return dict(zip(("course", "score"), PUPILS[name.title()], strict=True))


def course_teacher(course: str):
    """Look up who teaches a course."""
    return TEACHERS[course.title()]


def class_size(course: str):
    """Look up the number of pupils in a course."""
    return SIZES[course.title()]
