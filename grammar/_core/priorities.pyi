from typing import Self, final

from .pairs import Priority

@final
class MostFrequent(Priority):
    def __new__(cls, must_pay: bool = False) -> Self: ...

@final
class MostSaving(Priority):
    def __new__(cls, max_exact: int = ...) -> Self: ...
