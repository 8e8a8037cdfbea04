"""The six types of problem of Shepard, Hovland and Jenkins (1961): their rules and numerals."""

SHEPARD = {
    "1": "f1",
    "2": "(f1 and not f2) or (not f1 and f2)",
    "3": "(f1 and not f3) or (f2 and f3)",
    "4": "(f1 and f2) or (f1 and f3) or (f2 and f3)",
    "5": "(f1 and not (f2 and f3)) or (not f1 and f2 and f3)",
    "6": "(f1 and f2 and f3) or (f1 and not f2 and not f3) or (not f1 and f2 and not f3) or "
    "(not f1 and not f2 and f3)",
}
ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V", "6": "VI"}
