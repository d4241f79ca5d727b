import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from support import reference

from course_lib.datasets import load_address_counts, load_addresses


def test_the_counts_are_those_that_scikit_learn_finds_in_the_text():
    counter = CountVectorizer(
        stop_words="english", token_pattern="[a-z]{3,}", min_df=10, max_df=0.2
    )
    expected = counter.fit_transform(load_addresses()["text"])
    counts, vocabulary = load_address_counts()
    assert vocabulary.tolist() == counter.get_feature_names_out().tolist()
    assert np.array_equal(counts, expected.astype(np.int32).toarray())


def test_the_selection_is_the_reference_one():
    corpus = reference("corpus")
    paragraphs, (counts, _) = load_addresses(), load_address_counts()
    assert counts.shape == (corpus["documents"], corpus["vocabulary"])
    assert counts.sum() == corpus["tokens"]
    speakers = {f"{year}-{name.split()[-1]}" for year, name, _ in paragraphs}
    assert speakers == {name.rsplit("-", 1)[0] for name in corpus["files"]}


def test_each_load_is_a_fresh_copy():
    load_addresses()["text"][:] = ""
    assert min(len(text.split()) for text in load_addresses()["text"]) == 40
