"""Two tools in one file. The annotations are the schema, and `date` arrives as a real date."""

from datetime import date, datetime
from zoneinfo import ZoneInfo


def current_time(timezone: str = "") -> str:
    """Get today's date and the time, here or in a zone such as Asia/Tokyo."""
    now = datetime.now(ZoneInfo(timezone)) if timezone else datetime.now().astimezone()
    return now.strftime("%A %Y-%m-%d %H:%M %Z")


def days_between(start: date, end: date) -> int:
    """Count the days from one date to another, each written as YYYY-MM-DD."""
    return (end - start).days
