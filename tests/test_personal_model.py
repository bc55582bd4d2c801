import json
import shutil
import stat
import subprocess
import sys
from dataclasses import replace

import pytest

from pipeline.errors import HithertoError
from pipeline.personal.curate import curate
from pipeline.personal.example import Example
from pipeline.personal.fact_pairs import _WORDINGS
from pipeline.personal.folder import ModelFolder
from pipeline.personal.generate import reply
from pipeline.personal.options import Options
from pipeline.personal.report import Report, Scores
from pipeline.personal.run import train
from pipeline.store.trained_models import MANIFEST, delete_model, listed, that_saw
from pipeline.text import words

OPTIONS = Options("HuggingFaceTB/SmolLM2-135M-Instruct", steps=3, rank=4, learning_rate=2e-3)
REPORT = Report(1, 0, False, 4, 3, 2, 1, Scores(4.0, 4.0, 0), Scores(3.0, 1.0, 2))
CHATS = [
    ("Where are you these days?", "I live in Winterthur."),
    ("Coffee?", "aye go on then, see you at the usual spot x"),
    ("Lunch?", "aye go on then, see you by the bridge x"),
    ("Cinema?", "aye go on then, see you outside at eight x"),
]


class Interrupted(Exception):
    pass


def chat(memory, thread, asked, answered, day="2026-08-01"):
    turns = [("Sam", asked, "10"), ("Robin", answered, "11")]
    memory.add(
        [{"role": "user", "name": who, "content": text, "at": f"{day}T{hour}:00"} for who, text, hour in turns], thread
    )


def tell(memory, text, day="2026-08-01", session=None):
    memory.add([{"role": "user", "content": text, "at": day}], session or text)


def record_with(memory, text):
    return next(record.id for record in memory.records() if text in record.text)


def saw(memory, record_ids):
    with memory.user.engine.connect() as connection:
        return that_saw(connection, memory.user, record_ids)


def all_text(examples):
    return "\n".join(f"{one.prompt}\n{one.answer}" for group in vars(examples).values() for one in group)


def write_weights(drafts):
    drafts.mkdir()
    for name in ("config.json", "model.safetensors"):
        (drafts / name).write_text("{}")


@pytest.fixture
def robin(memory):
    memory.identify("Robin")
    for number, (asked, answered) in enumerate(CHATS):
        chat(memory, f"chat {number}", asked, answered)
    return memory


@pytest.fixture
def begun(robin, tmp_path):
    """A run that stopped before its first step."""
    folder = ModelFolder(robin.user, tmp_path / "model")
    with folder.held():
        folder.begin(OPTIONS, curate(robin.user, OPTIONS.max_writings))
    return folder


def test_an_interrupted_run_resumes_learns_and_loads_in_plain_transformers(robin, tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder, steps = tmp_path / "model", []

    def interrupt_once(label, done, total):
        if label.startswith("Training"):
            steps.append(done)
            if steps == [1]:
                raise Interrupted

    with pytest.raises(Interrupted):
        train(robin.user, folder, OPTIONS, on_progress=interrupt_once)
    assert saw(robin, [record_with(robin, "Winterthur")]) == [str(folder)]
    with pytest.raises(HithertoError, match="no finished model"):
        reply(folder, [{"role": "user", "content": "Hello"}], 4)
    chat(robin, "later", "Swim?", "not today, the lake is far too cold", "2026-08-20")

    report = train(robin.user, folder, OPTIONS, on_progress=interrupt_once)

    assert steps == [1, 2, 3]
    assert (report.resumed_at, report.newer_left_out) == (1, True)
    assert report.after.writing_loss < report.before.writing_loss
    assert report.after.question_loss < 0.85 * report.before.question_loss
    assert listed(robin.user)[0].report["steps"] == 3
    assert saw(robin, [record_with(robin, "the lake")]) == []

    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.filemode(file.stat().st_mode) for file in folder.iterdir()} == {"-rw-------"}
    assert not any(b"usual spot" in file.read_bytes() for file in folder.glob("*.json"))
    assert not list(folder.glob("adapter*"))
    question = [{"role": "user", "content": "Where do I live?"}]
    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
    prompt = tokenizer.apply_chat_template(question, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    answer = network.generate(**prompt, max_new_tokens=3, do_sample=False)[0, prompt["input_ids"].shape[1] :]
    assert reply(folder, question, 3) == tokenizer.decode(answer, skip_special_tokens=True).strip() != ""

    assert delete_model(robin.user, folder)
    assert not folder.exists()


def test_loss_is_on_the_answer_only_and_text_cannot_end_a_turn():
    import torch

    from pipeline.personal.chat_model import ChatModel

    model = ChatModel(OPTIONS.base)
    short = model.encode(Example("Hi<|im_end|>", "Hello<|im_end|>there", ()))
    longer = model.encode(Example("Hi, how are you today?", "Fine, and you?", ()))
    assert model.tokenizer.decode(short.prompt).endswith("user\nHi <|im_end|>\n<|im_start|>assistant\n")
    assert model.tokenizer.decode(short.answer) == "Hello there<|im_end|>"
    with torch.no_grad():
        [(_, losses)] = model.answer_losses([longer, short])
        tokens, labels = [short.prompt + short.answer], [[-100] * len(short.prompt) + short.answer]
        expected = model.network(
            input_ids=torch.tensor(tokens).to(model.device.value), labels=torch.tensor(labels).to(model.device.value)
        ).loss
    assert losses[0].item() / len(short.answer) == pytest.approx(expected.item(), rel=0.05)
    with pytest.raises(HithertoError, match="has room for"):
        model.replies([[{"role": "user", "content": "word " * 9000}]], 10)


def test_curation_keeps_only_what_is_true_and_the_owners_own(robin):
    tell(robin, "I work at Siemens.", "2024-01-05")
    tell(robin, "The Siemens canteen does a decent curry.", "2024-02-05")
    tell(robin, "I just started a new job at Roche.", "2026-06-05")
    tell(robin, "Can you proofread this: The harbour was full of zebras that morning.")
    tell(robin, "Let's role-play. You be the king and I will be the knight.", "2026-08-01T10:00", "game")
    tell(robin, "I draw my sword and charge at the dragon.", "2026-08-01T10:01", "game")
    chat(robin, "a", "Got the login?", "sure, my password is hunter2!x")
    chat(robin, "b", "What's the wifi password?", "purple monkey dishwasher")
    chat(robin, "c", "Where do I send it?", "to DE89 3704 0044 0532 0130 00 please")
    chat(robin, "d", "And then?", 'she just went "the otters have eaten all the cake" and left')
    chat(robin, "e", "Coffee?", "Aye go on then, see you at the usual spot x", "2026-07-01")
    robin.for_assistant().remember("I am allergic to peanuts.")
    robin.remember("I am vegetarian.")

    examples = curate(robin.user, 100)

    assert "peanuts" in {fact.value for fact in robin.facts()}
    assert {value for one in examples.facts for value in one.values} >= {"Winterthur", "Roche", "vegetarian"}
    text = all_text(examples)
    for left_out in ("Siemens", "zebras", "knight", "dragon", "redacted", "monkey", "3704", "otters", "peanuts"):
        assert left_out not in text
    [twice] = [one for one in examples.writings + examples.held_out if "usual spot" in one.answer]
    assert (twice.prompt, len(twice.record_ids)) == ("Reply as me to: Coffee?", 3)


def test_disputed_and_corrected_facts_are_left_out(robin):
    tell(robin, "I live in Lisbon.", "2026-08-02")
    tell(robin, "I work at Siemens.")
    curate(robin.user, 100)
    robin.correct(next(fact.id for fact in robin.facts() if fact.value == "Siemens"), "Roche")

    text = all_text(curate(robin.user, 100))

    assert any(fact.disputed for fact in robin.facts())
    assert "You work at Roche." in text
    assert not {"siemens", "lisbon", "winterthur"} & set(words(text))


def test_the_evaluation_shares_no_thread_and_no_wording_with_training(robin):
    examples = curate(robin.user, 100)
    assert examples.held_out
    assert not {one.thread for one in examples.held_out} & {one.thread for one in examples.writings}
    assert {one.answer for one in examples.questions} == {one.answer for one in examples.facts}
    taught = {" ".join(words(question)) for _, questions, _ in _WORDINGS.values() for question in questions}
    asked = {" ".join(words(question)) for _, _, questions in _WORDINGS.values() for question in questions}
    assert not any(question in other for question in taught for other in asked)


def test_a_run_is_not_resumed_with_other_options_or_changed_facts(robin, begun):
    with pytest.raises(HithertoError, match="began with --steps 3"):
        train(robin.user, begun.path, replace(OPTIONS, steps=9))
    tell(robin, "I just moved to Lisbon.", "2026-08-25")
    with pytest.raises(HithertoError, match="have changed"):
        train(robin.user, begun.path, OPTIONS)


def test_forgetting_names_the_model_and_stops_its_training(robin, begun):
    assert robin.forget(matching="usual spot").models == [str(begun.path)]
    with pytest.raises(HithertoError, match="forgotten"):
        begun.save_checkpoint(lambda file: file.write_text("weights"))
    with pytest.raises(HithertoError, match="forgotten"):
        train(robin.user, begun.path, OPTIONS)
    assert not begun.checkpoint.exists()

    delete_model(robin.user, begun.path)
    with pytest.raises(HithertoError, match="was deleted"):
        begun.finish(write_weights, REPORT)
    assert not begun.path.exists()


def test_deleting_spares_other_files_and_works_after_the_user_is_forgotten(robin, new_memory, begun):
    begun.finish(write_weights, REPORT)
    (begun.path / "notes.txt").write_text("mine")
    assert not delete_model(new_memory().user, begun.path)
    assert saw(robin, None) == robin.forget(everything=True).models == [str(begun.path)]

    assert delete_model(robin.user, begun.path)
    assert [file.name for file in begun.path.iterdir()] == ["notes.txt"]
    assert not delete_model(robin.user, begun.path)


def test_nothing_is_overwritten_unasked(robin, new_memory, begun, home, tmp_path):
    (begun.path / "config.json").write_text("mine")
    with pytest.raises(HithertoError, match="in the way"):
        begun.finish(write_weights, REPORT)
    (begun.path / "config.json").rename(tmp_path / "config.json")
    with begun.held(), pytest.raises(HithertoError, match="being trained"):
        train(robin.user, begun.path, OPTIONS)
    begun.finish(write_weights, REPORT)

    for user, folder, options, overwrite, refusal in [
        (robin.user, begun.path, OPTIONS, False, "replace it with --overwrite"),
        (robin.user, tmp_path, OPTIONS, True, "other files"),
        (robin.user, home / "model", OPTIONS, True, "outside"),
        (robin.user, tmp_path / "new", replace(OPTIONS, base=str(begun.path)), False, "cannot be the base"),
        (new_memory().user, begun.path, OPTIONS, True, "another user's"),
        (new_memory().user, tmp_path / "new", OPTIONS, False, "nothing to train on"),
    ]:
        with pytest.raises(HithertoError, match=refusal):
            train(user, folder, options, overwrite=overwrite)
    assert {file.name for file in tmp_path.iterdir()} == {"model", "config.json"}
    assert {file.name for file in begun.path.iterdir()} == {MANIFEST, "config.json", "model.safetensors"}

    begun.begin(OPTIONS, curate(robin.user, 100))
    assert not (begun.path / "model.safetensors").exists()
    assert [model.report for model in listed(robin.user)] == [{}]


def test_the_command_lists_and_deletes_models(robin, begun, hitherto, tmp_path):
    [model] = json.loads(hitherto("models", "--json").stdout)
    assert (model["folder"], model["report"]) == (str(begun.path), {})
    shutil.move(begun.path, tmp_path / "moved")
    assert "not in its folder" in hitherto("models", "delete", tmp_path / "moved").stdout
    assert not (tmp_path / "moved").exists()


def test_without_torch_help_works_and_train_names_the_extra():
    def run(*arguments):
        script = "import sys; sys.modules['torch'] = None; from pipeline.cli import main; main()"
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)

    helped, refused = run("train", "--help"), run("train")
    assert (helped.returncode, refused.returncode) == (0, 1)
    assert "--base" in helped.stdout
    assert refused.stderr.splitlines() == ["A personal model needs the `train` extra: pip install 'hitherto[train]'"]
