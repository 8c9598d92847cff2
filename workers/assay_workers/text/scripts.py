"""Classes of characters, to stand inside a regular expression's square brackets."""

UNSPACED_SCRIPTS = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
"""Those that are written without spaces between words."""
