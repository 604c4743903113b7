"""First words that a draft may be given."""

# For an entry whose sentences would all be of one kind. The model's questions with these are its best.
QUESTION_OPENINGS = ("Did", "Do", "Is", "Can", "Could")
STATEMENT_OPENINGS = ("I", "We", "She", "My", "He")

# For an entry that the model keeps using as another part of speech.
OPENINGS: dict[str, tuple[str, ...]] = {
    "NOUN": ("The", "After the", "We had a", "Her", "There was a", "Our", "This", "His", "A good", "The first"),
    "VERB": ("They will", "Do not", "We decided to", "It can", "She tried to", "People often", "He began to", "They"),
    "ADJ": ("It was a very", "She is very", "This is a", "They were", "He has a", "It is", "I felt", "The most"),
    "ADV": ("She walked", "He did it", "They went", "Please come", "We can", "It moved", "You should go", "I looked"),
}
