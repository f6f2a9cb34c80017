"""``widebench doctor``."""

from widebench.cli.console import say, show_table


def doctor() -> None:
    """Show what is installed, and how to mend what is not."""
    from widebench.cli.examination import examine, installations

    findings = examine()
    show_table(findings.drop(columns="remedy"))
    if len(built := installations()):
        show_table(built, "Installations of R, which WIDEBENCH_R=NAME chooses among")
    gaps = findings.dropna(subset="remedy").groupby("remedy", sort=False)["part"]
    for remedy, parts in gaps:
        say(f"{', '.join(parts)}: {remedy}")
    if not len(gaps):
        say("Nothing is missing.")
