"""The grammar of a tweet's tokens, as patterns for the `regex` package (version 1, verbose).

Every repeat is possessive or bounded, and an alternative that can fail late looks only a
bounded way ahead. That keeps the time linear in the input.
"""

# Combining marks belong to words; the variation selectors and the keycap belong to emoji.
_ALNUM = r"[\p{L}\p{N}_]"
_IN_WORD = r"[\p{L}\p{N}\p{M}_--[\ufe0e\ufe0f\u20e3]]"
_LETTERS = rf"{_ALNUM}{_IN_WORD}*+"
_START = rf"(?<!{_IN_WORD})"
_END = rf"(?!{_IN_WORD})"

_LABEL = r"[A-Za-z0-9][A-Za-z0-9\-]{0,62}+"
# A link ends in neither punctuation nor a bracket that it did not open.
_URL_END = r"[\p{L}\p{N}\p{M}/_=%+~\#&@$\-]"
_URL_INSIDE = r"[.,:;!?'*|]"
_URL_REST = rf"(?:{_URL_INSIDE}{{0,3}}+(?:{_URL_END}++|\((?:{_URL_END}|{_URL_INSIDE})*+\)))*+"
FULL_URL = rf"(?i:https?://|ftp://|www\.(?={_LABEL}\.[a-z]{{2}})){_URL_REST}"
# Without a scheme, "late.so" is two words: require a well-known domain suffix or a path.
BARE_URL = rf"""
    (?:{_LABEL}\.){{1,4}}
    (?: (?:com|org|net|edu|gov|info|io|co\.uk)(?:\.[a-z]{{2}}{_END})?{_END}(?:/{_URL_REST})?
      | [a-z]{{2}}/(?={_ALNUM}){_URL_REST} )
"""

EMAIL = rf"[A-Za-z0-9][A-Za-z0-9_.+\-]{{0,63}}+@(?:{_LABEL}\.){{1,4}}[A-Za-z]{{2,24}}+{_END}"
MENTION = r"[@＠][\p{Latin}0-9_]++"
POSSESSIVE = rf"(?<={_ALNUM})['’]s{_END}"
HASHTAG = rf"[\#＃]{_LETTERS}(?:[\u200c\u200d]{_IN_WORD}++)*+"

# What follows the eyes: a tear or a nose, then a mouth, unless that mouth starts a word.
_MOUTH = rf"""
    ['’]? [\-^]?
    (?: \)++ | \]++ | (?:\(++|\[++|D++|/++|\\++|\*++|[PpOoSsXxbc3|$@{{}}]){_END} )
"""
EMOTICON = rf"""
    (?!(?<={_ALNUM})=[a-z0-9])  # x=3
    (?:{_START}>)? [:;=] {_MOUTH}
  | {_START}:o[()]
  # Mirrored, which after a word is a closing bracket and a colon.
  | (?<!\S) (?:\({{1,5}}|\){{1,5}}|[\[\]/D]) -? ['’]? [:;=] (?![\p{{L}}\p{{N}}()])
  | </?3++(?![.,]?\d)
  # Upright faces.
  | [\^>;*@=\-] _{{1,20}}+ [\^<>;*@=\-] | [\^>\-] \. [\^<>\-] | \^-\^ | ;-;
  | {_START} (?:[oO0][._][oO]|[oO][._]0|T[._]T|[xX]_[xX]) {_END}
  | \\[om]/ | ¯\\_\(ツ\)_/¯
"""

TITLE = r"(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr)\.(?!\.)"
ABBREVIATION = rf"""
    (?:[A-Za-z]\.){{1,8}}[A-Za-z](?!{_IN_WORD}|['’]{_ALNUM})(?:\.(?!\.))?
  | [wW]/(?!o{_END}|out{_END})
"""

TIME = r"\d\d?:\d\d(?=[AaPp]\.?[Mm])"

# Also numbers, prices and starred-out words. As in twokenize, a hyphen or sign at an edge stays on.
WORD = rf"""
    (?!RT@) (?:[\p{{Sc}}°]|\A(?:[\-~^](?!_)|\+(?=\d)))? {_LETTERS}
    (?: (?:['’\-/&@$+\u200c\u200d] | \*{{1,8}}+ | (?<=\d)[.,:](?=\d)) (?!_){_IN_WORD}++ )*+
    (?: (?<=\d)% | [®™] | -\Z )?
  | RT
"""

PUNCTUATION = rf"""
    # As in twokenize, a quotation mark joins the punctuation that it touches.
    (?:["'](?=[.,!?:]))? (?:[.,!?…]|:(?!{_MOUTH}))++ (?:["'](?!{_ALNUM}))?
  | [\-=]{{1,20}}+>++ | <{{1,20}}+[\-=]++
  | \(@\Z  # opens a check-in
  | [\p{{So}}\p{{Sm}}\p{{Co}}--\p{{ASCII}}]++  # decoration
  # A run of one symbol, short of one that starts a hashtag, a mention or a price.
  | (?P<symbol>[\p{{P}}\p{{S}}\p{{Co}}\p{{Cn}}]) (?:(?![\#@$]{_ALNUM})(?P=symbol))*+
"""

# The most frequent tokens, tried early for speed: WORD and PUNCTUATION would match them too.
_PLAIN = r"""[A-Za-z]++(?:'[a-z]++)?+(?=[,!?")]|\.*+\Z) | (?:[.,!?]++|[:"()&\-])\Z"""

# What no alternative matches (controls, zero-width spaces, stray marks) separates tokens.
TOKEN = rf"""
    (?P<mention>{MENTION}) | {HASHTAG} | {TITLE} | {_PLAIN} | (?P<url>{FULL_URL})
  | (?=[A-Za-z0-9]) (?:{EMAIL} | (?P<url>{BARE_URL}))
  | {EMOTICON} | {ABBREVIATION} | {TIME} | {WORD} | {POSSESSIVE} | {PUNCTUATION}
"""
