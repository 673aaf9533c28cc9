"""How expansions begin, at a cost that does not grow with their length."""

from grammar._core.bodies import Bodies

# A terminal, and how many times in a row it comes.
Run = tuple[int, int]


class Openings:
    """The first `max_runs` runs of each expansion, remembered so that no rule is walked twice."""

    def __init__(self, bodies: Bodies, max_runs: int) -> None:
        self._bodies = bodies
        self._max_runs = max_runs
        self._known: dict[int, list[Run]] = {}

    def of(self, body: int) -> list[Run]:
        symbols, offsets = self._bodies.symbols, self._bodies.offsets
        unfinished: list[tuple[int, int, list[Run]]] = [(body, offsets.item(body), [])]
        while body not in self._known:
            current, at, runs = unfinished.pop()
            stop = offsets.item(current + 1)
            while at < stop and len(runs) <= self._max_runs:
                symbol = symbols.item(at)
                rule = symbol - self._bodies.n_terminals
                if rule >= 0 and rule not in self._known:
                    unfinished += [(current, at, runs), (rule, offsets.item(rule), [])]
                    break
                _extend(runs, self._known[rule] if rule >= 0 else [(symbol, 1)])
                at += 1
            else:  # one run more than is asked for, since the last may be unfinished
                self._known[current] = runs[: self._max_runs + 1]
        return self._known[body][: self._max_runs]


def _extend(runs: list[Run], more: list[Run]) -> None:
    if runs and runs[-1][0] == more[0][0]:
        code, count = runs.pop()
        runs += [(code, count + more[0][1]), *more[1:]]
    else:
        runs += more
