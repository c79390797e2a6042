import json
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from labeling.errors import BadInput
from labeling.management.base import FewlabelCommand, add_column_options, column_options
from labeling.services.exports import format_of
from sslcore.options import check_options
from sslcore.simulation import Simulation
from sslcore.state import Goal
from workers.trial import Trial


class Command(FewlabelCommand):
    help = "Run the whole loop on a labelled file, playing the annotator from its label column."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("pool", type=Path, help="a file that `import` reads, with a label in every row")
        option("--test", type=Path, metavar="FILE", help="labelled rows to measure accuracy on")
        option("--budget", type=int, metavar="N", help="the most answers to give")
        option("--target", type=float, default=0.95, help="default: 0.95")
        option("--learn-only", action="store_true", help="never audit")
        option("--method", default="auto", metavar="M")
        option("--strategy", default="auto", metavar="S")
        option("--noise", type=float, default=0, metavar="P", help="the share of wrong answers")
        option("--seed", type=int, default=0, metavar="N")
        option("--no-class-names", action="store_true", help="do not learn from the classes' names")
        option("--output", type=Path, metavar="FILE", help="write what `export` would")
        option("--plot", type=Path, metavar="FILE", help="draw the curve beside random sampling")
        option("--json", action="store_true", help="print the result as JSON")
        add_column_options(parser)

    def handle(self, **options: Any) -> None:
        goal, file_format = _goal(options), format_of(options["output"])
        trial = Trial(options["pool"], options["test"], options["kind"], column_options(options))
        for note in trial.notes:
            self.stderr.write(note)
        settings = {
            "noise": options["noise"],
            "seed": options["seed"],
            "class_names": not options["no_class_names"],
        }
        run = _play(trial.simulation(goal, **settings), "Fewlabel")
        result = trial.result(run)
        if options["output"]:
            with options["output"].open("wb") as file:
                file.writelines(trial.export(run, file_format))
        if options["plot"]:
            from workers.chart import draw_curves  # Matplotlib is slow to import.

            plain = replace(
                goal, method="supervised", strategy="random", learn_only=True, budget=run.answers
            )
            rival = _play(trial.simulation(plain, **settings), "Random sampling")
            draw_curves(run.curve, rival.curve, options["plot"])
        self.stdout.write(json.dumps(result) if options["json"] else _in_words(result))


def _goal(options: dict[str, Any]) -> Goal:
    chosen = {name: options[name] for name in ("method", "strategy", "target", "budget")}
    try:
        check_options(**chosen, synthesis=False)
    except ValueError as error:
        raise BadInput(str(error)) from None
    if not 0 <= options["noise"] <= 1:
        raise BadInput("--noise is a share from 0 to 1, such as 0.1.")
    if options["seed"] < 0:
        raise BadInput("--seed is a whole number from 0 up.")
    if options["plot"] and options["plot"].suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInput("--plot takes a file name that ends in .png, .svg or .pdf.")
    for path in (options["output"], options["plot"]):
        if path and not path.parent.is_dir():
            raise BadInput(f"There is no folder {path.parent} to write {path.name} in.")
    return Goal(**chosen, learn_only=options["learn_only"])


def _play(run: Simulation, title: str) -> Simulation:
    with tqdm(desc=title, total=run.goal.budget, unit=" answers", mininterval=1) as bar:
        for _ in run.run():
            accuracy = run.curve[-1]["test_accuracy"]
            shown = {} if accuracy is None else {"accuracy": f"{accuracy:.1%}"}
            bar.set_postfix(shown, open=int(run.open_rows.sum()), refresh=False)
            bar.update(run.answers - bar.n)
    return run


def _in_words(result: dict[str, Any]) -> str:
    lines = [f"{result['human_labels']:,} answers for {result['items']:,} items."]
    if result["accepted"]:
        lines.append(
            f"{result['accepted']:,} labels were accepted, and {result['accepted_accuracy']:.1%} "
            "of them match the file."
        )
    if not result["finished"]:
        lines.append(f"{result['open']:,} items are still open.")
    if (accuracy := result["curve"][-1]["test_accuracy"]) is not None:
        lines.append(f"The last model's accuracy is {accuracy:.1%}.")
    if result["suggested_target"]:
        lines.append(result["advice"])
    return "\n".join(lines)
