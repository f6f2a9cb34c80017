"""``widebench doctor``."""

from widebench.cli.console import say, show_table


def doctor() -> None:
    """Show what is installed, and how to mend what is not."""
    from widebench.cli.examination import examine

    findings = examine()
    show_table(findings.drop(columns="remedy"))
    gaps = findings.dropna(subset="remedy").groupby("remedy", sort=False)["part"]
    for remedy, parts in gaps:
        say(f"{', '.join(parts)}: {remedy}")
    if not len(gaps):
        say("Nothing is missing.")
