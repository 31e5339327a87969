"""Synthetic texts for distillation. The teachers label them, so no transform assumes a label."""

import random
import re
from collections.abc import Sequence

import emoji

from iest_plugin.text.markers import IEST_TRIGGER

# The members of a group are interchangeable without changing the author's emotion.
IDENTITY_GROUPS = (
    "he she",
    "himself herself",
    "man woman",
    "men women",
    "boy girl",
    "boys girls",
    "guy lady",
    "husband wife",
    "boyfriend girlfriend",
    "father mother",
    "dad mom mum",
    "son daughter",
    "brother sister",
    "uncle aunt",
    "American British Chinese French German Indian Iranian Iraqi Irish Israeli Italian Japanese "
    "Korean Mexican Nigerian Pakistani Palestinian Polish Russian Syrian Turkish Ukrainian",
    "Americans Arabs Christians Germans Hindus Indians Jews Mexicans Muslims Russians",
    "Buddhist Catholic Christian Hindu Jewish Muslim Sikh",
    "Aisha Ali Ana Carlos Chen Chris David Deepak Fatima James Jamal John Jose Kim Latoya Maria "
    "Mary Michael Mike Mohammed Olga Paul Priya Sarah Tom Tyrone Wei Yuki",
)
_ALTERNATIVES = {word.lower(): group.split() for group in IDENTITY_GROUPS for word in group.split()}
_IDENTITY_WORD = re.compile(rf"\b(?:{'|'.join(_ALTERNATIVES)})\b", re.IGNORECASE)
_NAMES = (
    f"{IDENTITY_GROUPS[-1]} "
    "Aaliyah Abdul Ahmed Amara Amir Andre Anika Arjun Ayesha Ben Boris Brad Camila Chloe Connor "
    "Darnell Deshawn Diego Dmitri Ebony Elena Emeka Esther Farah Gabriel Hannah Hassan Hiroshi "
    "Ibrahim Imani Ingrid Irina Isaac Ivan Jin Juan Keisha Khalid Kofi Lamar Laura Leila Li "
    "Lucia Malik Mei Miriam Mustafa Natasha Ngozi Omar Pablo Rachel Rahul Raj Rashid Rosa "
    "Sanjay Shanice Shlomo Sofia Tanisha Tariq Tatiana Tunde Vladimir Xavier Yusuf Zainab Zhang "
).split()
_PERSON = re.compile(
    r"@\w+|\b(?:he|she|him|they|someone|somebody|my \w+(?= (?:is|was|has|just)\b))(?![\w'’])",
    re.IGNORECASE,
)
_HASHTAG = re.compile(r"#\w+")
_NEGATABLE = re.compile(r"\b(?:am|is|are|was|were|I'm|im|it's|that's)\b", re.IGNORECASE)
_STATEMENTS = ("{}", "#{}", "so {}", "I feel {}", "feeling {}", "this is {}", "not {}", "{}!")


def swap_identities(text: str, rng: random.Random) -> str:
    """Replace each name and each term for a gender, nationality or religion with another."""

    def choose_alternative(match: re.Match[str]) -> str:
        others = [
            word for word in _ALTERNATIVES[match[0].lower()] if word.lower() != match[0].lower()
        ]
        word = rng.choice(others)
        return word.capitalize() if match[0][0].isupper() else word

    return _IDENTITY_WORD.sub(choose_alternative, text)


def insert_name(text: str, rng: random.Random) -> str:
    """Replace the first mention or reference to a person with a random given name."""
    return _PERSON.sub(rng.choice(_NAMES), text, count=1)


class Augmenter:
    """Recombines `texts`. `emotion_words` are words that the teachers rate as emotional."""

    def __init__(self, texts: Sequence[str], emotion_words: Sequence[str], seed: int) -> None:
        self._rng = random.Random(seed)
        self._texts = texts
        self._short_texts = [text for text in texts if len(text) < 110]
        self._emotion_words = emotion_words
        self._emotion_word_set = set(emotion_words)
        self._hashtags = [tag for text in texts for tag in _HASHTAG.findall(text)]
        self._frequent_emoji = [char for text in texts for char in text if emoji.is_emoji(char)]
        self._all_emoji = [sequence for sequence in emoji.EMOJI_DATA if len(sequence) <= 2]
        self._transforms = {
            self._append_text: 4,
            self._append_hashtags: 3,
            self._append_emoji: 3,
            self._replace_word: 4,
            self._delete_words: 2,
            self._add_mention_or_link: 2,
            self._negate_text: 0.7,
            self._hide_emotion_word: 0.3,
            self._make_statement: 0.7,
            self._make_emoji_run: 0.5,
        }

    def generate_text(self) -> str:
        text = self._rng.choice(self._texts)
        weights, count = list(self._transforms.values()), self._rng.choice((1, 1, 2))
        for transform in self._rng.choices(list(self._transforms), weights, k=count):
            text = transform(text)
        return text

    def _append_text(self, text: str) -> str:
        parts = [text, self._rng.choice(self._short_texts)]
        self._rng.shuffle(parts)
        return (" " if not parts[0][-1].isalnum() else ". ").join(parts)

    def _append_hashtags(self, text: str) -> str:
        tags = [
            f"#{self._rng.choice(self._emotion_words)}"
            if self._rng.random() < 0.6
            else self._rng.choice(self._hashtags)
            for _ in range(self._rng.choice((1, 1, 2, 3)))
        ]
        return " ".join([text, *tags])

    def _append_emoji(self, text: str) -> str:
        return f"{text} {self._make_emoji_run(text)}"

    def _make_emoji_run(self, text: str) -> str:
        pool = self._frequent_emoji if self._rng.random() < 0.7 else self._all_emoji
        symbols = self._rng.choices(pool, k=self._rng.choice((1, 1, 2)))
        return "".join(symbol * self._rng.choice((1, 1, 2, 3)) for symbol in symbols)

    def _replace_word(self, text: str, replacement: str | None = None) -> str:
        """Replace an emotion word if `text` has one, or else any word of 4 letters or more."""
        words = list(re.finditer(r"[A-Za-z]{4,}", text))
        candidates = [word for word in words if word[0].lower() in self._emotion_word_set] or words
        if not candidates:
            return text
        start, end = self._rng.choice(candidates).span()
        return text[:start] + (replacement or self._rng.choice(self._emotion_words)) + text[end:]

    def _hide_emotion_word(self, text: str) -> str:
        return self._replace_word(text, IEST_TRIGGER)

    def _delete_words(self, text: str) -> str:
        return " ".join(word for word in text.split() if self._rng.random() > 0.2) or text

    def _add_mention_or_link(self, text: str) -> str:
        frames = ("@user {}", "@user @user {}", "{} http://t.co/x", "{} @user", "RT @user: {}")
        return self._rng.choice(frames).format(text)

    def _negate_text(self, text: str) -> str:
        return _NEGATABLE.sub(r"\g<0> not", text, count=1)

    def _make_statement(self, text: str) -> str:
        return self._rng.choice(_STATEMENTS).format(self._rng.choice(self._emotion_words))
