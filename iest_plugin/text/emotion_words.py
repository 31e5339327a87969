"""The words that represent each emotion when a language model fills in the trigger."""

EMOTION_WORDS: dict[str, list[str]] = {
    "anger": ["angry", "furious"],
    "disgust": ["disgusted", "disgusting"],
    "fear": ["afraid", "frightened", "scared", "fearful"],
    "joy": ["happy", "cheerful", "joyful"],
    "sad": ["sad", "depressed"],
    "surprise": ["surprised", "shocked", "astonished", "surprising"],
}

PLAIN_PROMPT = "I feel"
# After "I feel sad." the plain prompt asks for a further emotion; this one asks for the same.
AFFIRMING_PROMPT = "Yes, I feel"

# For RoBERTa-base and the words above, in their order: at a real trigger, and after each prompt.
# `python -m benchmarks.zero_shot_offsets` fits them, and the temperature, on the fixtures.
TRIGGER_OFFSETS = (0.07, 2.03, 0.54, -0.17, -1.34, -1.13)
PROMPT_OFFSETS = {
    PLAIN_PROMPT: (0.18, -0.14, -0.24, 0.49, -1.49, 1.19),
    AFFIRMING_PROMPT: (0.02, 0.35, -0.53, 0.32, -1.57, 1.42),
}
TEMPERATURE = 0.92
