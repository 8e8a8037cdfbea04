"""The hybrid number model's recovery by person: python -m benchmarks.people_recovery."""

from inducta import behavior, modeling, study, workflows

DESIGNS = {
    "the default study, 80 answers each": {},
    "30 sets of 15 targets, 450 answers each": {"sets": 30, "targets_per_set": 15},
}


def main() -> None:
    hybrid = behavior.models("numbers")["hybrid"]
    for name, settings in DESIGNS.items():
        design = study.make_design("numbers", seed=0, **settings)
        trials = workflows.simulate(design, participants=50).data.trials
        found = modeling.recover(hybrid, trials[["participant", "set", "target"]], repeats=2)
        print(f"{name}; {found.untrusted} fits not trusted", found.parameters.round(2), sep="\n")


if __name__ == "__main__":
    main()
