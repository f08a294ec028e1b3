"""Words a question, with the answers that were found to work."""

from collections.abc import Sequence
from typing import Any

from skybasket.common.errors import InputError, UnknownColumns
from skybasket.common.jsontext import plain_decimal
from skybasket.common.wording import commented, counted, flag, pasted
from skybasket.loading.columns.chooser import MissingColumns
from skybasket.loading.questions import PRODUCT, Question
from skybasket.loading.request import Request
from skybasket.loading.trials.search import Answer, Found

OTHER_SHAPES = "If a row is a whole basket, add --shape baskets, or --shape matrix, or for a list in one cell --split."


def message(request: Request, question: Question, found: Found) -> InputError:
    answers, subject = found.answers, question.doubts[0].subject
    first = [doubt for doubt in question.doubts if doubt.subject == subject]
    explained = answers[:1] if isinstance(question, MissingColumns) else answers  # Other guesses would only distract.
    doubts = [*first, *(doubt for answer in explained for doubt in answer.doubts)]
    causes = "\n".join(dict.fromkeys(line for doubt in doubts for line in doubt.cause.split("\n")))
    is_unknown = isinstance(question, MissingColumns) and question.roles != ["utility"]
    if not answers and found.failure:
        return InputError(f"{causes}\nThe likeliest reading fails too: {found.failure.message}")
    if not answers:
        return InputError(f"{causes}\n{OTHER_SHAPES}" if is_unknown else causes)
    if request.mode == "create" and answers[0].outcome.is_name_taken:
        causes += f"\nThe dataset {request.name!r} exists, so also add --replace, or choose another --name."

    given = request.options.given()
    replaced = [name for name in given if any(_differs(answer, name, given[name]) for answer in answers)]
    shows_sizes = is_unknown or subject == PRODUCT or len({one.outcome.transactions for one in answers}) > 1
    lines: dict[str, str] = {}
    for answer in answers:
        lines.setdefault(pasted(_added(request, answer, replaced), in_sentence=False), _comment(answer, shows_sizes))
    instead = f" in place of {' and '.join(map(flag, replaced))}" if replaced else ""

    if is_unknown:
        preface = f"{causes}\n\nJudging by the values, " + (
            "this is how to read it:" if len(lines) == 1 else "one of these is how to read it, most likely the first:"
        )
        error = UnknownColumns(f"{preface}\n{commented(lines)}" + (f"\nGive it{instead}." if instead else ""))
        error.preface, error.readings, error.replaced = preface, lines, replaced
        return error
    *others, last = dict.fromkeys(doubt.subject for doubt in doubts)
    subjects = f"{', '.join(others)} and {last}" if others else last
    text = (
        f"{causes}\nSay {subjects}, with {'this' if len(lines) == 1 else 'one of these'}{instead}:\n{commented(lines)}"
    )
    if isinstance(question, MissingColumns):
        return InputError(text)
    origin = str(request.origin)
    origin = origin[0].upper() + origin[1:] if not isinstance(request.origin.source, list) else origin
    return InputError(f"{origin} can be read in more than one way, so nothing was loaded.\n\n{text}")


def _differs(answer: Answer, name: str, given: Any) -> bool:
    own = answer.request.options.given().get(name)
    return own is not given and own != given  # A data frame is the same one, or is gone.


def _added(request: Request, answer: Answer, replaced: Sequence[str]) -> dict[str, Any]:
    given, options = request.options.given(), answer.request.options.given()
    added = {name: value for name, value in options.items() if name not in given or name in replaced}
    if len(added.get("transaction", ())) == 1:
        [added["transaction"]] = added["transaction"]
    return added if answer.request.mode == request.mode else added | {answer.request.mode: True}


def _comment(answer: Answer, shows_sizes: bool) -> str:
    outcome, effects = answer.outcome, [" ".join(effect.split()) for effect in answer.effects if effect]
    if outcome.rejected:
        effects.append(f"without {counted(outcome.rejected, 'bad row')}")
    figures = f"total {plain_decimal(round(outcome.total, 2), ',')}"
    if shows_sizes:
        figures += f" from {counted(outcome.items, 'item')} in {counted(outcome.transactions, 'transaction')}"
    return f"{', '.join(effects)}: {figures}" if effects else figures
