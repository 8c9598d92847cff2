"""The kinds of suite. A study is its stages and its report."""
