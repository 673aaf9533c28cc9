"""Inputs rich in runs and repeats, which is where inducers go wrong."""

from hypothesis import strategies as st

METHODS = ["sequitur", "repair", "iggi", "smallest"]


@st.composite
def texts(draw, max_pieces=25):
    letters = "abcde"[: draw(st.integers(1, 5))]
    words = draw(st.lists(st.text(letters, min_size=1, max_size=6), min_size=1, max_size=6))
    pieces = st.tuples(st.sampled_from([*words, *letters]), st.integers(1, 5))
    return "".join(word * times for word, times in draw(st.lists(pieces, max_size=max_pieces)))


def corpora():
    return st.lists(texts(), max_size=4)
