"""Sentences as people type them. Each change keeps the tree."""

import random
import string

from experiments.parser.corpus import Sentence, is_question

CASUAL_QUESTIONS = 0.2
CASUAL_STATEMENTS = 0.04
MISTYPED_SENTENCES = 0.08
MIN_MISTYPED_LETTERS = 4  # a slip in a shorter word mostly gives another word


def add_noise(sentence: Sentence, rng: random.Random) -> Sentence:
    """The sentence, most often unchanged."""
    if rng.random() < (CASUAL_QUESTIONS if is_question(sentence) else CASUAL_STATEMENTS):
        sentence = rng.choice([casual, casual, lower_case, without_final_mark])(sentence)
    if rng.random() < MISTYPED_SENTENCES:
        sentence = mistype(sentence, rng)
    return sentence


def casual(sentence: Sentence) -> Sentence:
    """The sentence as it is typed in a hurry: lower case, and no final punctuation."""
    return lower_case(without_final_mark(sentence))


def lower_case(sentence: Sentence) -> Sentence:
    words = [word._replace(form=word.form.lower()) for word in sentence.words]
    return Sentence(sentence.text.lower(), words)


def without_final_mark(sentence: Sentence) -> Sentence:
    text, words = sentence
    if len(words) == 1 or words[-1].upos != "PUNCT" or any(word.head == len(words) for word in words):
        return sentence
    return Sentence(text.removesuffix(words[-1].form).rstrip(), words[:-1])


def mistype(sentence: Sentence, rng: random.Random) -> Sentence:
    """One word loses, doubles, changes or swaps a letter."""
    index = rng.randrange(len(sentence.words))
    form = sentence.words[index].form
    if len(form) < MIN_MISTYPED_LETTERS or not form.isalpha() or sentence.text.count(form) != 1:
        return sentence
    at = rng.randrange(1, len(form) - 1)
    first = form[at]
    second = form[at + 1]
    slips = [second, first + first + second, rng.choice(string.ascii_lowercase) + second, second + first]
    mistyped = form[:at] + rng.choice(slips) + form[at + 2 :]
    words = list(sentence.words)
    words[index] = words[index]._replace(form=mistyped)
    return Sentence(sentence.text.replace(form, mistyped), words)
