"""The stand-in's answers for each ability beyond pick and place, one module for each.

A module has a function named after each role that it answers for, such as `planner` or `executor`.
That takes the `Question`, and gives the reply, or None if the request is not about its ability.
"""
