"""Which columns matter, at a stated error rate.

`posterior` samples sparse models made of `terms`, and `sets` turns the draws into discoveries.
`association` tests each column on its own.
"""
