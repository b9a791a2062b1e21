"""Is this a football match? What must be true of real play, checked in one way for every provider.

A check repairs what it can prove, leaves out and counts a part that is wrong, or refuses with the likely
cause. Each needs clear evidence, so a lone frame or a short clip passes most of them.
"""
