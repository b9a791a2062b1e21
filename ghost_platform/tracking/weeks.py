"""Match weeks: the unit of partitioning and of cross-validation."""

from datetime import UTC, date, datetime, timedelta


def match_week(kickoff: date) -> str:
    """The Tuesday-to-Monday week that holds a kick-off, keyed by that Tuesday's ISO week: "2024-W48".

    Times with a zone count in UTC, so that one instant has one week however it is written.
    """
    if isinstance(kickoff, datetime) and kickoff.tzinfo:
        kickoff = kickoff.astimezone(UTC)
    year, week, _ = (kickoff - timedelta(days=(kickoff.weekday() - 1) % 7)).isocalendar()
    return f"{year}-W{week:02d}"
