"""`inducta study`: design, run and analyse a browser study."""

from inducta.cli.groups import group

app = group(
    __name__,
    [
        *["new", "serve", "status", "export", "pay", "backup", "restore", "withdraw"],
        *["simulate", "analyze", "power"],
    ],
    help="Design, run and analyse a browser study.\n\n"
    "Example: inducta study new my-study --task predictability",
)
