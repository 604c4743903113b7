"""The closed classes of English that the matcher and the gates reason with."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
POSSESSIVES = _words("my your his her its our their one's")
DETERMINERS = (
    ARTICLES | POSSESSIVES | _words("this that these those some any all both each every no another many several")
)
REFLEXIVES = _words("myself yourself himself herself itself oneself ourselves yourselves themselves")
OBJECT_PRONOUNS = REFLEXIVES | _words(
    "me you him her it us them this that these those one some mine yours hers ours theirs "
    "something anything everything nothing someone anyone everyone somebody anybody everybody nobody"
)
SUBJECT_PRONOUNS = _words("i you he she it we they")
PREPOSITIONS = _words(
    "about above across after against along among around as at before behind below beside between by despite down "
    "during for from in inside into like near of off on onto out outside over past since through to towards toward "
    "under until up upon with within without"
)
CONJUNCTIONS = _words(
    "and or but nor so yet because although though if unless whether while whereas when whenever where than "
    "who whom whose which what why how"
)
AUXILIARIES = _words(
    "am is are was were be been being have has had do does did will would shall should can could may might must not"
)
FUNCTION_WORDS = DETERMINERS | OBJECT_PRONOUNS | SUBJECT_PRONOUNS | PREPOSITIONS | CONJUNCTIONS | AUXILIARIES
