"""Laya, an open-weight model for typed decisions, run on MLX or ONNX Runtime.

```python
from driftgate.laya import Laya, Noul

response = Laya.load().ask("The build is red.", {"broken": Noul("Is a check failing?")})
print(response.nouls["broken"].noul)
```

Importing this needs no model runtime; `Laya.load` says so if one is missing.
"""

from driftgate.decisions.answers import ChoiceAnswer, NoulAnswer, Response, ScoreAnswer
from driftgate.decisions.questions import Choice, Noul, Refused, Score
from driftgate.laya.agent import Laya
from driftgate.laya.source import Source

__all__ = [
    "Choice",
    "ChoiceAnswer",
    "Laya",
    "Noul",
    "NoulAnswer",
    "Refused",
    "Response",
    "Score",
    "ScoreAnswer",
    "Source",
]
