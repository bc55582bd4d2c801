"""Facts as questions and answers."""

from collections.abc import Sequence

from pipeline.consolidate.fact import Fact
from pipeline.personal.example import Example
from pipeline.personal.screening import may_hold_secret
from pipeline.text import folded
from pipeline.vocabulary import Attribute, Basis, Status

MAX_VALUES = 6  # in one answer; a small model garbles longer lists
_ASSISTANTS = {Basis.ASSISTANT, Basis.MEMORY}

# The answer, the questions to train on, and those that only the evaluation asks.
# Trips, events, routines and contacts are left out: weights cannot retire them when they are over.
_WORDINGS = {
    Attribute.NAME: (
        "Your name is {}.",
        ("What is my name?", "Who am I?", "Tell me what I am called.", "Do you know my name?"),
        ("How should people address me?", "Which name do I go by?"),
    ),
    Attribute.AGE: (
        "You are {}.",
        ("How old am I?", "What is my age?", "Tell me my age.", "Do you know how old I am?"),
        ("How many years have I been alive?", "Which age did I last reach?"),
    ),
    Attribute.BIRTHDAY: (
        "Your birthday is {}.",
        ("When is my birthday?", "When was I born?", "Tell me my date of birth.", "Do you know my birthday?"),
        ("On which day do I turn a year older?", "Which date should friends send me a birthday card for?"),
    ),
    Attribute.LIVES_IN: (
        "You live in {}.",
        ("Where do I live?", "What is my city?", "Tell me where my home is.", "Do you know where I am living?"),
        ("In which place am I based these days?", "Remind me which town I reside in."),
    ),
    Attribute.FROM: (
        "You come from {}.",
        ("Where am I from?", "Where did I grow up?", "Tell me my hometown.", "Do you know where I come from?"),
        ("Which place are my roots in?", "Remind me of my place of origin."),
    ),
    Attribute.WORKS_AT: (
        "You work at {}.",
        ("Where do I work?", "Who is my employer?", "Tell me my workplace.", "Do you know what company I work for?"),
        ("Which organisation pays my salary?", "Remind me who employs me."),
    ),
    Attribute.WORKS_AS: (
        "You work as {}.",
        ("What is my job?", "What do I work as?", "Tell me my profession.", "Do you know my role at work?"),
        ("How do I earn a living?", "Remind me of my occupation."),
    ),
    Attribute.STUDIES_AT: (
        "You study at {}.",
        ("Where do I study?", "What is my school?", "Tell me my university.", "Do you know where I am a student?"),
        ("At which institution am I enrolled?", "Remind me which college I attend."),
    ),
    Attribute.DIET: (
        "Your diet is {}.",
        ("What is my diet?", "How do I eat?", "Tell me my dietary needs.", "Do you know what diet I follow?"),
        ("Which food rules should a cook respect for me?", "Remind me of my eating habits."),
    ),
    Attribute.PARTNER: (
        "Your partner is {}.",
        ("Who is my partner?", "Who am I in a relationship with?", "Tell me about my spouse.", "Who am I dating?"),
        ("Which person is my significant other?", "Remind me who my other half is."),
    ),
    Attribute.FAMILY: (
        "Your family includes {}.",
        ("Who is in my family?", "Who are my relatives?", "Tell me about my family.", "Do I have family?"),
        ("Which people am I related to?", "Remind me of my next of kin."),
    ),
    Attribute.PET: (
        "As for pets, you have {}.",
        ("What pets do I have?", "Who is my pet?", "Tell me about my animals.", "Do I have a pet?"),
        ("Which animal shares my home?", "Remind me which creature I look after."),
    ),
    Attribute.SPEAKS: (
        "You speak {}.",
        ("What languages do I speak?", "What do I speak?", "Tell me my languages.", "Do I speak other languages?"),
        ("In which language can people talk to me?", "Remind me which tongues I am fluent in."),
    ),
    Attribute.HEALTH: (
        "As for health, you have {}.",
        ("What health conditions do I have?", "What am I allergic to?", "Tell me about my health.", "Am I ill?"),
        ("Which medical issues should a doctor hear of from me?", "Remind me of my ailments."),
    ),
    Attribute.LIKES: (
        "You like {}.",
        ("What do I like?", "What are my hobbies?", "Tell me my favourite things.", "Do you know what I love?"),
        ("Which things do I enjoy?", "Remind me what I am fond of."),
    ),
    Attribute.DISLIKES: (
        "You dislike {}.",
        ("What do I dislike?", "What do I hate?", "Tell me what I avoid.", "Do you know what I don't like?"),
        ("Which things can I not stand?", "Remind me what puts me off."),
    ),
    Attribute.OWNS: (
        "You own {}.",
        ("What do I own?", "What are my possessions?", "Tell me what I have bought.", "Do you know what I have?"),
        ("Which things belong to me?", "Remind me of my property."),
    ),
    Attribute.USES: (
        "You use {}.",
        ("What do I use?", "What are my tools?", "Tell me what products I use.", "Do you know my apps?"),
        ("Which software or gear do I rely on?", "Remind me of my everyday equipment."),
    ),
    Attribute.SKILLED_IN: (
        "You are skilled in {}.",
        ("What am I good at?", "What are my skills?", "Tell me what I can do well.", "Do you know my strengths?"),
        ("In which areas am I an expert?", "Remind me of my talents."),
    ),
    Attribute.LEARNING: (
        "You are learning {}.",
        ("What am I learning?", "What am I studying?", "Tell me what I take lessons in.", "Do I take any classes?"),
        ("Which subjects am I picking up?", "Remind me what I am trying to master."),
    ),
    Attribute.WORKING_ON: (
        "You are working on {}.",
        ("What am I working on?", "What are my projects?", "Tell me what I am building.", "Do I have a project?"),
        ("Which undertakings keep me busy?", "Remind me what I have in progress."),
    ),
    Attribute.INSTRUCTION: (
        "You have asked for this: {}.",
        ("How do I want you to answer?", "What are my instructions?", "Tell me my rules for you.", "How do you reply?"),
        ("Which style should your responses to me have?", "Remind me of my standing requests."),
    ),
    Attribute.DECIDED: (
        "You have decided on {}.",
        ("What have I decided?", "What are my decisions?", "Tell me what I chose.", "Do you know what I picked?"),
        ("Which options did I settle on?", "Remind me what I went with."),
    ),
    Attribute.WORKS_WITH: (
        "You work with {}.",
        ("Who do I work with?", "Who are my colleagues?", "Tell me who is on my team.", "Do you know my boss?"),
        ("Which people are my coworkers?", "Remind me who I collaborate with."),
    ),
    Attribute.NOTE: (
        "You noted: {}.",
        ("What did I ask you to remember?", "What are my notes?", "Tell me what I noted.", "Do I have any notes?"),
        ("Which things did I want kept in mind?", "Remind me what I jotted down."),
    ),
}


def is_settled(fact: Fact) -> bool:
    is_the_owners = any(one.basis not in _ASSISTANTS for one in fact.evidence)
    return fact.status == Status.CURRENT and not fact.disputed and is_the_owners


def fact_pairs(facts: Sequence[Fact]) -> tuple[list[Example], list[Example]]:
    """Those to train on, and the same answers to questions in other words."""
    usable = [fact for fact in facts if is_settled(fact) and not may_hold_secret(fact.value)]
    usable.sort(key=lambda fact: (-fact.strength, fact.id))
    taught, reworded = [], []
    for attribute, (sentence, questions, other_questions) in _WORDINGS.items():
        chosen = [fact for fact in usable if fact.attribute == attribute][:MAX_VALUES]
        if values := tuple(sorted({folded(fact.value): fact.value for fact in chosen}.values())):
            answer = sentence.format(_listed(values).rstrip("."))
            record_ids = tuple(sorted({one.record_id for fact in chosen for one in fact.evidence}))
            taught += [Example(question, answer, record_ids, values=values) for question in questions]
            reworded += [Example(question, answer, record_ids, values=values) for question in other_questions]
    return taught, reworded


def _listed(values: Sequence[str]) -> str:
    *first, last = values
    return f"{', '.join(first)} and {last}" if first else last
