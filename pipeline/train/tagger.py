"""Train the claim tagger: `python -m pipeline.train.tagger training/claims`."""

import argparse
import json
import logging
from dataclasses import asdict
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch

from pipeline.extract.tagger import MODEL_FILE, TOKENIZER_FILE, WEIGHTS, Tagger
from pipeline.inference import map_in_threads
from pipeline.train.augment import Augmenter
from pipeline.train.calibrate import Score, calibrate, score
from pipeline.train.export import write_labels, write_model
from pipeline.train.network import STUDENT, TEACHER, Network, fit, teach
from pipeline.train.sentences import Sentence, is_held_aside, parse, read_lines
from pipeline.train.splice import Splicer
from pipeline.train.targets import Example, labelled, unlabelled

EPOCHS, TEACHER_EPOCHS = 4, 1
DRAWS = 3  # of varied sentences that the teacher labels; later epochs reuse them, since it is slow
SPLICED_SHARE = 0.4


def train(
    folder: Path, out: Path = WEIGHTS, epochs: int = EPOCHS, seed: int = 0, teacher_file: Path | None = None
) -> Score:
    """Fit on a folder of labelled sentences, write the weights to `out`, and return the held-aside score."""
    lines = read_lines(folder)
    training = [line for line in lines if not is_held_aside(line)]
    held_aside = [parse(line) for line in lines if is_held_aside(line)]
    if not training or not held_aside:
        raise ValueError(f"Too few sentences in {folder / 'train.*.txt'} to train on some and hold others aside.")
    torch.manual_seed(seed)
    network = _distil(training, folder, epochs, Random(seed), teacher_file)
    out.mkdir(parents=True, exist_ok=True)
    # Staged on the same file system, so that neither a failed run nor a reader meets half a file.
    with TemporaryDirectory(dir=out) as scratch:
        staging = Path(scratch)
        write_model(network, staging / MODEL_FILE)
        network.tokenizer.save(str(staging / TOKENIZER_FILE), pretty=False)
        result = set_thresholds(staging, held_aside)
        for file in sorted(staging.iterdir()):
            file.replace(out / file.name)
    return result


def _distil(lines: list[str], folder: Path, epochs: int, random: Random, teacher_file: Path | None) -> Network:
    """A large model learns the labelled sentences. The small one that ships learns from them and from it."""
    student, teacher = Network(STUDENT), Network(TEACHER)
    augmenter, splicer = Augmenter(lines, folder, random), Splicer([parse(line).text for line in lines], random)

    def varied(_: int) -> list[Example]:
        return [labelled(parse(augmenter.vary(line)), student.tokenizer) for line in lines]

    @cache
    def taught(draw: int) -> list[Example]:
        spliced = (splicer.sentence() for _ in range(int(SPLICED_SHARE * len(lines))))
        examples = varied(draw) + [unlabelled(text, student.tokenizer) for text in spliced]
        teach(teacher.eval(), examples, random)
        return examples

    if teacher_file and teacher_file.exists():
        teacher.load_state_dict(torch.load(teacher_file))
    else:
        fit(teacher, varied, min(epochs, TEACHER_EPOCHS), random)
        if teacher_file:
            torch.save(teacher.state_dict(), teacher_file)
    return fit(student, lambda epoch: taught(epoch % DRAWS), epochs, random)


def set_thresholds(weights: Path, held_aside: list[Sentence]) -> Score:
    """Measured on the quantised model, which is the one that runs."""
    write_labels(weights, {})
    found = map_in_threads(Tagger(weights).tag, [sentence.text for sentence in held_aside])
    thresholds = calibrate(held_aside, found)
    write_labels(weights, thresholds)
    return score(held_aside, found, thresholds)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the claim tagger and print its held-aside score.")
    parser.add_argument("folder", type=Path, help="holds labelled sentences in train.*.txt")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="where the weights go (default: into the package)")
    parser.add_argument("--teacher", type=Path, help="a file that keeps the fitted teacher for later runs")
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("pipeline").setLevel(logging.INFO)
    torch.set_num_threads(arguments.threads)
    print(
        json.dumps(asdict(train(arguments.folder, arguments.out, arguments.epochs, arguments.seed, arguments.teacher)))
    )


if __name__ == "__main__":
    main()
