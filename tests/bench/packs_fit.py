#!/usr/bin/env python3
"""Fit the weights that rank packs, and write them into the source. It needs numpy and scipy.

    packs_fit.py --ctx BIN --tasks DIR --trees DIR

Tasks and trees are as for packs.py. BIN must be built from the source as it is. A new passage signal needs a row
of zeros in network.rs first. Fit on a thousand tasks or more: on fewer, the network learns them by heart.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]
from packs import Task, load_tasks, pack
from scipy.optimize import minimize  # type: ignore[import-not-found, import-untyped, unused-ignore]

RANK = Path(__file__).resolve().parents[2] / "crates/ctx-core/src/view/pack/rank"
# These tasks change only source and seldom give a path on purpose, so they cannot tell what such evidence is worth.
SET_BY_HAND = {"Mentioned", "Touched", "Recent", "Aside", "AskedFor", "Pointed", "Test"}
UNITS = 16
# How firmly the weights are held to zero.
RIDGE = 3.0
NETWORK_RIDGE = 25.0
ROUNDS = 100
# Long tasks are scarce, and count twice in the choice among files.
LONG_TASK = 400

Array = Any
Weights = dict[str, float]
# One choice among alternatives: each one's signals, and the share of the truth that it holds.
Choice = tuple[Array, Array]


@dataclass
class Ranking:
    """The files of one task, and the passages of each."""

    files: Choice
    passages: list[Choice]


def ranking_of(task: Task, files: list[Any]) -> Ranking:
    total = sum(map(len, task.truth.values()))
    passages = []
    for file in files:
        lines = task.truth.get(file["path"], ())
        shares = [sum(p["start"] <= line <= p["end"] for line in lines) / total for p in file["passages"]]
        passages.append((np.array([p["signals"] for p in file["passages"]], "f4"), np.array(shares, "f4")))
    worth = (2 if len(task.query) > LONG_TASK else 1) / len(task.truth)
    shares = [worth * (file["path"] in task.truth) for file in files]
    return Ranking((np.array([file["signals"] for file in files], "f4"), np.array(shares, "f4")), passages)


def softmax_loss(truths: Sequence[Array]) -> Callable[[Array], tuple[float, Array]]:
    """From all the scores to the cross-entropy of the choices, and its slope."""
    truth, sizes = np.concatenate(truths), [len(shares) for shares in truths]
    starts = np.cumsum([0, *sizes[:-1]])
    mass = np.repeat(np.add.reduceat(truth, starts), sizes)

    def loss(scores: Array) -> tuple[float, Array]:
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        return -truth @ np.log(chances + 1e-30).astype("f8"), mass * chances - truth

    return loss


def fit(choices: Sequence[Choice], weights: Weights, units: int) -> tuple[Array, Array]:
    """The weights of the sum, and the network's rows."""
    choices = [choice for choice in choices if choice[1].any()]
    signals, loss = np.vstack([rows for rows, _ in choices]), softmax_loss([shares for _, shares in choices])
    linear = np.array(list(weights.values()), "f4")
    free = np.array([name not in SET_BY_HAND for name in weights])
    fixed, inputs = signals[:, ~free] @ linear[~free], signals[:, free]
    mean, spread, count = inputs.mean(0), inputs.std(0) + 0.1, free.sum()
    inputs = np.ascontiguousarray((inputs - mean) / spread)
    ridge = np.concatenate([RIDGE / spread**2, np.full((count + 2) * units, NETWORK_RIDGE)])
    ridge[count + count * units :][:units] = 0.1

    def parts(trial: Array) -> tuple[Array, Array, Array, Array]:
        rows = trial[count:].astype("f4").reshape(count + 2, units)
        return trial[:count].astype("f4"), rows[:-2], rows[-2], rows[-1]

    def objective(trial: Array) -> tuple[float, Array]:
        direct, inner, biases, outputs = parts(trial)
        active = np.maximum(inputs @ inner + biases, 0)
        value, slope = loss(fixed + inputs @ direct + active @ outputs)
        back = (active > 0) * slope[:, None] * outputs
        slopes = np.concatenate([slope @ inputs, (inputs.T @ back).ravel(), back.sum(0), slope @ active])
        return value + ridge @ trial**2 / 2, slopes + ridge * trial

    noise = np.random.default_rng(0).normal(0, 0.15, count * units)
    start = np.concatenate([np.zeros(count), noise, np.zeros(units), np.resize([0.2, -0.2], units)])
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": ROUNDS})
    direct, inner, biases, outputs = parts(best.x)
    linear[free] = direct / spread
    rows = np.zeros((len(weights), units), "f4")
    rows[free] = inner / spread[:, None]
    return linear.round(2), np.vstack([rows, biases - mean / spread @ inner, outputs]).round(3)


def scores(signals: Array, linear: Array, network: Array) -> Array:
    return signals @ linear + np.maximum(signals @ network[:-2] + network[-2], 0) @ network[-1]


def fit_all(
    rankings: Sequence[Ranking], of_files: Weights, of_passages: Weights
) -> tuple[Array, Array, Array]:
    """Passages come first, since their summed odds are a signal of their file."""
    changed = [[file for file in ranking.passages if file[1].any()] for ranking in rankings]
    among_passages = [
        (np.vstack([rows for rows, _ in files]), np.concatenate([shares for _, shares in files]))
        for files in changed
        if files
    ]
    linear, network = fit(among_passages, of_passages, UNITS)
    column = list(of_files).index("Passages")
    for ranking in rankings:
        for signals, (rows, _) in zip(ranking.files[0], ranking.passages):
            if len(rows):
                signals[column] = np.logaddexp.reduce(scores(rows, linear, network))
    return fit([ranking.files for ranking in rankings], of_files, 0)[0], linear, network


def write(of_files: Array, of_passages: Array, network: Array, passage_names: Sequence[str]) -> None:
    values = iter([*of_files, *of_passages])
    source = (RANK / "signals.rs").read_text()
    source = re.sub(r"(?m)^(    \w+ = )[-\d.]+,$", lambda line: f"{line[1]}{next(values) + 0:.2f},", source)
    (RANK / "signals.rs").write_text(source)
    rows = [
        f"    [{', '.join(f'{value + 0:6.3f}' for value in row)}], // {name}\n"
        for row, name in zip(network, [*passage_names, "biases", "outputs"], strict=True)
    ]
    head, _ = (RANK / "network.rs").read_text().split(" = [\n")
    (RANK / "network.rs").write_text(f"{head} = [\n{''.join(rows)}];\n")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("ctx", "tasks", "trees"):
        cli.add_argument(f"--{name}", type=Path, required=True)
    cli.add_argument("--home", type=Path, help="keeps indexes between runs")
    args = cli.parse_args()
    rankings = []
    with tempfile.TemporaryDirectory() as home:
        args.home = (args.home or Path(home)).resolve()
        for task in load_tasks(args.tasks, args.trees):
            explained = json.loads(pack(args, task, "--explain"))
            if explained["files"]:
                rankings.append(ranking_of(task, explained["files"]))
    if not rankings:
        raise SystemExit(f"no task in {args.tasks} matches any file")
    of_passages = dict(explained["passage_weights"])
    write(*fit_all(rankings, dict(explained["file_weights"]), of_passages), list(of_passages))


if __name__ == "__main__":
    main()
