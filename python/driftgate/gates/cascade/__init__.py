"""A quick gate first, and a reviewer for what it is unsure of. `check` and a study run this same code.

The rules it keeps:
- Both stages see only masked text.
- Every line that a rule concerns is judged, or the rule is not passed.
- One confident rejection is final.
- An approval that conflicts with itself, or whose reviewer never saw the change, is no approval.
"""
